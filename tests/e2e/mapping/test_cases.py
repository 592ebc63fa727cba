"""The conformance cases in cases/. Each has a `name`, and:

mapping   rules as an object, or the name of one of `files` (name: text)
input     JSON text, a record, or a list of records
expect    the output records (default: none); `contains` lists literal text of the output
status    the exit status (default: 0); `errors` lists text of standard error, in any case
"""

import json
from decimal import Decimal
from pathlib import Path

import pytest

from harness import exact

CASES = [
    pytest.param(case, id=f"{path.stem}: {case['name']}")
    for path in sorted((Path(__file__).parent / "cases").glob("*.json"))
    for case in exact.loads(path.read_text("utf-8"))
]


def comparable(text):
    """Numbers compare by their exact value, and true differs from 1."""

    def number(digits):
        return ("number", Decimal(digits))

    return json.loads(text, parse_float=number, parse_int=number)


@pytest.mark.parametrize("case", CASES)
def test_case(syncline, case):
    mapping, given = case["mapping"], case["input"]
    for name, text in case.get("files", {}).items():
        syncline.write(name, text)
    if not isinstance(mapping, str):
        mapping = syncline.write("mapping.json", exact.dumps(mapping))
    if not isinstance(given, str):
        given = "\n".join(map(exact.dumps, given if isinstance(given, list) else [given]))

    result = syncline("map", mapping, stdin=given, status=case.get("status", 0))

    assert list(map(comparable, result.stdout.splitlines())) == comparable(exact.dumps(case.get("expect", [])))
    assert [text for text in case.get("contains", []) if text not in result.stdout] == []
    assert [text for text in case.get("errors", []) if text.lower() not in result.stderr.lower()] == []
