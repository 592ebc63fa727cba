import json

import pytest


@pytest.fixture
def run_rules(syncline):
    """Map records, given as JSON text, with rules. Other keys of the mapping go in `more`."""

    def run(rules, *records, status=0, flags=(), **more):
        syncline.write("m.json", json.dumps({"mappings": rules, **more}, indent=1))
        return syncline("map", "m.json", *flags, stdin="\n".join(records), status=status)

    return run


@pytest.fixture
def run_script(syncline):
    """Map records, given as JSON text, with a .lua file."""

    def run(code, *records, status=0):
        syncline.write("m.lua", code)
        return syncline("map", "m.lua", stdin="\n".join(records), status=status)

    return run
