"""What `map` reads: the forms that JSON files come in, and what a malformed record costs."""

import json
import random

import pytest

RECORDS = [{"n": 1, "text": 'a "}]\\'}, {"n": 2, "list": [{"n": 9}]}, {"n": 3}]
LINES = [json.dumps(record) for record in RECORDS]


@pytest.fixture
def copy(syncline):
    syncline.write("m.yaml", "mappings: [{ source: sourcedoc, target: . }]")
    return lambda text, status=0: syncline("map", "m.yaml", stdin=text, status=status)


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(LINES),
        "\ufeff" + "\r\n\r\n".join(f"  {line} \t" for line in LINES) + "\r\n \r\n",
        "".join(LINES),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=0),
        "[\n" + ",\n".join(LINES) + "\n]\n",
        f"[]\n{json.dumps(RECORDS[:2])}\n\ufeff{LINES[2]}\n",
    ],
)
def test_every_form_gives_the_same_records(copy, text):
    assert copy(text).rows == RECORDS


@pytest.mark.parametrize(
    "bad",
    ['{"n": 2', '{"n":', '{"n": 2,', '{"n": "2', '{"n": 2}}', '{"n": 2} x', "{n: 2}", "{", "oops", "7", "null", "}"],
)
def test_a_malformed_line_is_only_that_records_error(copy, bad):
    result = copy("\n".join([LINES[0], bad, *LINES[1:]]) + "\n", status=1)
    assert result.rows == RECORDS
    assert result.stderr.startswith("syncline: record 2 (standard input, line 2): ")
    assert result.stderr.count("\n") == 1


def test_the_inside_of_a_malformed_record_is_not_taken_for_records(copy):
    broken = json.dumps(RECORDS[1], indent=2).replace('"n": 2,', '"n": 2,,')
    result = copy(f"{broken}\n{LINES[2]}\n", status=1)
    assert (result.rows, result.stderr.count("\n")) == ([RECORDS[2]], 1)


@pytest.mark.parametrize(
    ("text", "numbers", "cause"),
    [
        ('[{"n":1},{"n":x},{"n":3}]', [1, 3], "record 2"),
        ('[{"n":1},{"n":2}', [1, 2], "cut off"),
        ('[{"n":1},\n{"n":2', [1], "cut off"),
        ('[{"n":1}\n{"n":2}]', [1, 2], "lacks a comma"),
        (b'{"n":"\xe9"}\n{"n":2}', [2], "not UTF-8"),
        ('{"n":1}'.encode("utf-16"), [], "save it as UTF-8"),
        ('{"n":' + "[" * 9999 + "]" * 9999 + '}\n{"n":2}', [2], "nested more than 200"),
    ],
    ids=range(7),
)
def test_damage_is_named_and_the_rest_is_mapped(copy, text, numbers, cause):
    result = copy(text, status=1)
    assert [row["n"] for row in result.rows] == numbers
    assert cause in result.stderr


@pytest.mark.parametrize("form", [json.dumps, lambda records: "\n".join(map(json.dumps, records))])
def test_records_of_all_sizes_cross_the_reading_window(copy, form):
    records = [{"n": n, "text": "é\\" * (n**3 % 70001)} for n in range(120)]
    assert copy(form(records)).rows == records


def test_the_parser_accepts_exactly_what_json_allows(copy):
    def parse(line):
        try:
            record = json.loads(line)
            json.dumps(record, ensure_ascii=False).encode()  # refuses half a surrogate pair
        except ValueError:
            return None
        return record

    chance = random.Random(1)
    sound = r'{"a":[1,-0.5e+3,true,null,{}],"b\n":{"c":"\u00e9\ud83d\ude00\/","d":[[]]},"e":false,"f":"12345678\""}'
    lines = []
    for _ in range(20000):
        inside = list(sound[5:-1])
        for _ in range(chance.randint(1, 2)):
            at = chance.randrange(len(inside))
            inside[at : at + chance.randint(0, 2)] = chance.choice(["", *'{}[],:"\\ \t0.eu-x\x01\x0c'])
        lines.append('{"a":' + "".join(inside) + "}")
    lines = [line for line in lines if "}{" not in line and "}[" not in line]  # which may start a second record

    result = copy("\n".join(lines) + "\n", status=1)

    assert result.rows == [record for record in map(parse, lines) if record]


def test_a_file_that_is_missing_is_a_usage_error(syncline, copy):
    assert "none.jsonl" in syncline("map", "m.yaml", "none.jsonl", status=2).stderr
