import json
import re

from harness.program import ROOT

EXAMPLE = ROOT / "examples/tables"


def test_the_examples_pass_their_tests(syncline):
    rows = syncline("test", "-C", EXAMPLE, "--json").rows
    assert len(rows) == sum(path.read_text().count("- name:") for path in EXAMPLE.glob("*.test.yaml"))


def test_the_manual_shows_the_examples_as_they_are():
    files = [path.read_text() for path in EXAMPLE.rglob("*.*")]
    blocks = re.findall(r"```(?:csv|yaml)\n(.*?)```", (ROOT / "docs/tables.md").read_text(), re.S)
    assert blocks and all(any(block in file for file in files) for block in blocks)


def test_large_tables_find_every_row(syncline):
    count = 100_000
    syncline.write("lookup.csv", "sku,bin\n" + "".join(f"S{n},{n}\n" for n in range(count)))
    syncline.write("decide.csv", "sku,kilos,bin\n" + "".join(f"S{n},<20,{n}\n" for n in range(count)) + ",,heavy\n")
    syncline.write(
        "m.yaml", "mappings: [{source: sku, target: a, lookup: lookup.csv}, {decide: decide.csv, target: b}]"
    )
    records = "\n".join(json.dumps({"sku": f"S{n}", "kilos": n % 40}) for n in range(count))
    assert syncline("map", "m.yaml", stdin=records).rows == [
        {"a": str(n), "b": str(n) if n % 40 < 20 else "heavy"} for n in range(count)
    ]
