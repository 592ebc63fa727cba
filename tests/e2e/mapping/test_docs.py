"""The examples in docs/mappings.md and examples/mappings do what they say."""

import re
import shlex

import pytest

from harness.program import ROOT

PAGE = (ROOT / "docs/mappings.md").read_text()
ROWS = re.findall(r"^\| `(.+)` \| `(\{.*\})` \| (error: )?`(.+)` \|$", PAGE, re.MULTILINE)


def test_the_commands_print_what_the_page_shows(syncline):
    commands = 0
    for name, language, block in re.findall(r"(?:`(\S+)`:\n\n)?^```(\w+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL):
        if language != "console":
            syncline.write(name, block)
            continue
        for command, output in re.findall(r"^\$ syncline (.*)\n((?:[^$].*\n|\n)*?)(?=\$ |\Z)", block, re.MULTILINE):
            assert syncline(*shlex.split(command), status=None).output == output
            commands += 1
    assert commands == PAGE.count("\n$ ")


@pytest.mark.parametrize(("example", "record", "error", "result"), ROWS)
def test_a_row_of_a_table(syncline, example, record, error, result):
    if not re.match(r"\{ \w+:", example):
        example, result = f"target: out\n    source: |\n      {example}", f'{{"out":{result}}}'
    syncline.write("m.yaml", f"mappings:\n  - {example}")
    done = syncline("map", "m.yaml", stdin=record, status=1 if error else 0)
    assert result in done.stderr if error else done.stdout == result + "\n"


def test_the_example_mappings_pass_their_tests(syncline):
    assert syncline("-C", ROOT / "examples/mappings", "test").stdout == "5 passed, 0 failed\n"
