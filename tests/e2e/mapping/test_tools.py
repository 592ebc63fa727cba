"""Baselines, settings, and the commands around mappings."""

import json
import shutil
import subprocess

import jsonschema
import pytest
import yaml

from harness.program import PROGRAM, ROOT


@pytest.fixture
def baselines(syncline):
    """A local connector with three versions of a baseline."""
    first = (
        "pre: sourcedoc.by = 'base'\nmappings:\n  - { source: a, target: a }\n  - { source: 'x:k', target: 'y:k' }\n"
    )
    syncline.write("crm/mappings/order.read.yaml", first + "  - { source: b, target: b }\n")
    syncline.write("crm/mappings/order.read@2.yaml", "mappings: [{ target: version, default: 2 }]")
    syncline.write("crm/mappings/order.read@10.yaml", "mappings: [{ target: version, default: 10 }]")
    syncline.write(
        "custom.yaml",
        "extends: ./crm/order.read@1\npre: sourcedoc.by = by .. ', custom'\nmappings:\n"
        "  - { source: by, target: by }\n  - { source: 'x[$3].j', target: 'y[$3].k' }\n"
        "  - { target: b, enabled: false }\n",
    )


def test_a_baseline_is_the_newest_version_unless_one_is_named(syncline, baselines):
    assert syncline("map", "./crm/order.read", stdin="{}").rows == [{"version": 10}]
    assert syncline("map", "./crm/order.read@2", stdin="{}").rows == [{"version": 2}]
    assert "the newest version is 10" in syncline("map", "./crm/order.read@3", status=2).stderr
    assert 'did you mean "order.read"' in syncline("map", "./crm/oder.read", status=2).stderr
    assert 'no connector called "nowhere"' in syncline("map", "nowhere/order.read", status=2).stderr


def test_an_installed_program_finds_the_baselines_that_ship_with_it(syncline):
    syncline.write("share/syncline/connectors/shop/mappings/order.read@3.yaml", "mappings: [{ source: a, target: b }]")
    custom = syncline.write("bin/custom.yaml", "extends: shop/order.read")
    installed = shutil.copy(PROGRAM, custom.parent)
    assert subprocess.check_output([installed, "map", custom], input=b'{"a":1}') == b'{"b":1}\n'


def test_custom_rules_override_add_and_disable(syncline, baselines):
    result = syncline("map", "custom.yaml", stdin='{"a":1,"b":2,"x":[{"k":3,"j":4}]}')
    assert result.stdout == '{"a":1,"y":[{"k":4}],"by":"base, custom"}\n'


def test_a_cycle_of_baselines_is_refused(syncline):
    syncline.write("a.yaml", "extends: b.yaml")
    syncline.write("b.yaml", "extends: a.yaml")
    assert "cycle" in syncline("map", "a.yaml", status=2).stderr


def test_show_says_where_each_rule_came_from(syncline, baselines):
    rows = syncline("mapping", "show", "custom.yaml", "--json").rows
    assert [(row["target"], row["origin"], row["line"]) for row in rows] == [
        ("pre", "baseline", 1),
        ("pre", "custom", 2),
        ("a", "baseline", 3),
        ("y[$3].k", "override", 5),
        ("b", "override", 6),
        ("by", "custom", 4),
    ]
    custom = syncline("mapping", "show", "custom.yaml", "--custom", "--json").rows
    assert custom == [row for row in rows if row["file"] == "custom.yaml"]


def test_diff_pairs_rules_by_target(syncline):
    def write(folder, cell, *rules):
        syncline.write(f"{folder}/t.csv", f"key,value\nk,{cell}\n")
        rules = [{"source": source, "target": target} for source, target in map(str.split, rules)]
        rules.append({"source": "k", "target": "t", "lookup": "t.csv"})
        syncline.write(f"{folder}/m.json", json.dumps({"mappings": rules}))

    write("old", 1, "a a", "b b", "c c", "d d", "e e")
    write("new", 2, "d d", "a a", "z b", "c c", "f f")
    rows = syncline("mapping", "diff", "old/m.json", "new/m.json", "--json").rows
    assert [f"{row['change']} {row['target']}" for row in rows] == [
        "removed e",
        "moved d",
        "changed b",
        "added f",
        "changed t",
    ]
    assert syncline("mapping", "diff", "old/m.json", "old/m.json").stdout == "The rules are the same.\n"


def test_settings_have_types_and_defaults(syncline):
    syncline.write(
        "m.yaml",
        "settings:\n  rate: { type: number, default: 21 }\n  account: { type: string, help: The ledger account }\n"
        "mappings: [{ source: settings, target: . }]",
    )

    def run(settings, status=0):
        return syncline("map", "m.yaml", "--settings", settings, stdin="{}", status=status, env={"RATE": "9.50"})

    assert run("{ account: 0800, more: [1] }").rows == [{"account": "0800", "rate": 21, "more": [1]}]
    syncline.write("s.yaml", "account: a\nrate: { type: number, value: '${RATE}', category: Tax }")
    assert run("s.yaml").stdout == '{"account":"a","rate":9.50}\n'
    assert '"account" is missing: The ledger account' in run("{}", status=2).stderr
    assert '"rate" must be a number' in run("{ account: a, rate: high }", status=2).stderr


def test_a_secret_setting_stays_out_of_errors_and_explanations(run_rules):
    flags = ["--explain", "--settings", "{ key: { secret: true, value: hunter2hunter2 } }"]
    result = run_rules([{"source": "settings.key", "target": "a", "type": "number"}], "{}", status=1, flags=flags)
    assert "hunter2" not in result.output
    assert "[secret]" in result.stdout


def test_explain_gives_a_row_for_each_turn_of_a_rule(run_rules):
    rules = [
        {"source": "a[$0].p * n", "target": "x[$0]", "type": "string"},
        {"source": "b", "target": "b", "missing": 0},
    ]
    *steps, target = run_rules(rules, '{"a":[{"p":2},{"p":3}],"n":5}', flags=["--explain", "--json"]).rows
    assert [(step["target"], step["fields"], step.get("read"), step["written"]) for step in steps] == [
        ("x[1]", {"p": 2, "n": 5}, 10, "10"),
        ("x[2]", {"p": 3, "n": 5}, 15, "15"),
        ("b", {}, None, 0),
    ]
    assert target == {"x": ["10", "15"], "b": 0}


@pytest.fixture
def mapping(syncline):
    script = "return function(s) assert(not s.bad, 'it is bad') if not s.skip then return s end end"
    syncline.write("maps/m.lua", script)


def test_a_failing_case_shows_each_difference(syncline, mapping):
    cases = [
        {"name": "same amount", "source": {"a": 27.0}, "expect": {"a": 27}},
        {"name": "skipped", "source": {"skip": True}, "expect": None},
        {"name": "held", "source": {"bad": True}, "errors": ["IS BAD"]},
        {"name": "differs", "source": {"a": [{"b": "1"}], "c": None}, "expect": {"a": [{"b": 1}, 2]}},
        {"name": "not held", "source": {}, "errors": "bad"},
    ]
    syncline.write("maps/m.test.yaml", json.dumps({"mapping": "m.lua", "cases": cases}))
    syncline.write(".hidden/other.test.yaml", "nonsense")
    assert syncline("test", status=1).stdout.splitlines() == [
        "maps/m.test.yaml:1: failed: differs",
        '  a[1].b: expected 1, got "1"',
        "  a[2]: expected 2, got nothing",
        "  c: expected nothing, got null",
        "maps/m.test.yaml:1: failed: not held",
        '  expected an error with "bad", got none',
        "3 passed, 2 failed",
    ]


BEFORE = """\
mapping: m.lua  # stays
cases:
  - name: a block
    expect:
      a: 1
      b: |
        old
    source: { a: 2.50 }  # stays

  # stays
  - { name: één, source: { a: "NO" }, expect: { a: 1 } }  # stays
  - { name: new, source: { skip: true } }
  - name: right
    source: { a: 1 }
    expect:
      a: 1  # stays
  - name: no longer held
    source: { a: "1" }
    errors: [bad]
  - name: last
    source:
      a: "x: #\\u0085"  # stays"""

AFTER = """\
mapping: m.lua  # stays
cases:
  - name: a block
    expect: { a: 2.50 }
    source: { a: 2.50 }  # stays

  # stays
  - { name: één, source: { a: "NO" }, expect: { a: "NO" } }  # stays
  - { name: new, source: { skip: true }, expect: null }
  - name: right
    source: { a: 1 }
    expect:
      a: 1  # stays
  - name: no longer held
    source: { a: "1" }
    expect: { a: "1" }
  - name: last
    source:
      a: "x: #\\u0085"  # stays
    expect: { a: "x: #\\u0085" }
"""


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["unix", "windows"])
def test_update_rewrites_only_the_expectations(syncline, mapping, saved):
    file = syncline.write("maps/m.test.yaml", saved(BEFORE))
    assert syncline("test", "--update").stdout.endswith("1 passed, 0 failed, 5 updated\n")
    assert file.read_bytes().decode() == saved(AFTER)
    assert syncline("test").stdout == "6 passed, 0 failed\n"


def test_update_wraps_a_large_result_and_never_accepts_an_error(syncline, mapping):
    cases = [{"source": {"lines": [{"text": f"line {n} " * 9, "on": {}} for n in range(3)]}}, {"source": {"bad": 1}}]
    file = syncline.write("maps/m.test.yaml", yaml.safe_dump({"mapping": "m.lua", "cases": cases}))
    syncline("test", "--update", status=1)
    assert yaml.safe_load(file.read_text())["cases"] == [{**cases[0], "expect": cases[0]["source"]}, cases[1]]
    assert [row["result"] for row in syncline("test", "--json", status=1).rows] == ["passed", "failed"]


def test_a_test_that_cannot_be_loaded_is_a_configuration_error(syncline):
    syncline.write("m.test.yaml", "mapping: none.yaml\ncases: [{ source: {}, expected: {} }]")
    errors = syncline("test", status=2).stderr
    assert "m.test.yaml:1: cannot read none.yaml" in errors
    assert 'did you mean "expect"' in errors
    assert "none.test.yaml" in syncline("test", "none.test.yaml", status=2).stderr


@pytest.mark.parametrize("kind", ["workspace", "connector", "mapping", "test"])
def test_the_kept_schema_is_the_generated_one(syncline, kind):
    path = f"schemas/{kind}.schema.json"
    generated = syncline("schema", kind).stdout
    assert generated == (ROOT / path).read_text(), f"run: build/syncline schema {kind} > {path}"
    jsonschema.Draft7Validator.check_schema(json.loads(generated))


def test_the_schemas_accept_the_examples_and_refuse_a_wrong_key(syncline):
    validators = {}
    for path in sorted((ROOT / "examples").rglob("*.yaml")):
        content = yaml.safe_load(path.read_text())
        kind = {"syncline.yaml": "workspace", "connector.yaml": "connector"}.get(path.name)
        kind = kind or ("test" if "cases" in content else "mapping" if "mappings" in content else None)
        if kind and kind not in validators:
            validators[kind] = jsonschema.Draft7Validator(json.loads(syncline("schema", kind).stdout))
        if kind:
            validators[kind].validate(content)
    assert len(validators) == 4
    assert not validators["mapping"].is_valid({"mappings": [{"target": "a", "defualt": 1}]})
