"""Rules, iterators, scripts around them, and what is refused at load. Output is compared as text, digits and all."""

import random

import pytest


def rule(source, target="out", **more):
    return {"source": source, "target": target, **more}


# fmt: off
EXPRESSIONS = [
    ('["a.b"].c', '{"a.b":{"c":1.10}}', "1.10"),
    ('x["first name"] .. "!"', '{"x":{"first name":"Pia"}}', '"Pia!"'),
    ("period.end", '{"period":{"end":1.10}}', "1.10"),
    ("end.date", '{"end":{"date":"d"}}', '"d"'),
    ("upper(prénom)", '{"prénom":"é"}', '"É"'),
    ("name:upper()", '{"name":"pia"}', '"PIA"'),
    ("'a:b [0] $0' -- c:d [0]", "{}", '"a:b [0] $0"'),
    ("math.floor(a)", '{"a":2.7}', "2"),
    ("math.grade", '{"math":{"grade":7.50}}', "7.50"),
    ("math.pi > 3", "{}", "true"),
    ("table", "{}", None),
    ("table + 1", '{"table":4}', "5"),
    ("type(type)", '{"type":[]}', '"table"'),
    ("(function() local trim = trim(trim) return trim end)()", '{"trim":" a "}', '"a"'),
    ("(function() local function trim() return 1 end return trim() end)()", "{}", "1"),
    ("(function() local t = { [0] = 5 } return t[0] end)()", "{}", "5"),
    ("a[#a]", '{"a":[]}', None),
    ("a.b == a.b", '{"a":{"b":{}}}', "true"),
    ("by_id[id]", '{"id":5,"by_id":{"5":"five"}}', '"five"'),
    ("table.concat(a, '+')", '{"a":["x",2]}', '"x+2"'),
    ("{ a, b, c }", '{"a":1,"c":3}', "[1,null,3]"),
    ("{ z = 1, a = {}, m = null }", "{}", '{"a":{},"m":null,"z":1}'),
    ("a and b", '{"a":null,"b":1}', "null"),
    ("round(a, settings.places)", '{"a":null}', "null"),
    ("round(a, 2) == 0 and decimal(b) == b and 2 ~= decimal(b)", '{"a":0.001,"b":1.50}', "true"),
    ("decimal(a) == decimal(b)", '{"a":"0.12345678901234567891","b":"0.12345678901234567892"}', "false"),
    ("not a == b", '{"a":true,"b":false}', "true"),
    ("map(a, function(x, i) return x and i end)", '{"a":[7,null,7]}', "[1,null,3]"),
    ("map(a, function(x) return x end)", '{"a":[]}', "[]"),
    ("filter(a, function(x) return x ~= 2 end)", '{"a":[1.10,2,{"k":null}]}', '[1.10,{"k":null}]'),
    ("filter({ 1 }, function() return false end)", "{}", "[]"),
    ("reduce(a, function(t, x) return t .. x end)", '{"a":["x","y"]}', '"xy"'),
    ("sum(a)", '{"a":[1,"2.5",null]}', "3.5"),
    ("sum(a)", '{"a":[]}', "0"),
    ("sum(a, function(x) return decimal(x) end)", '{"a":["0.10",0.20]}', "0.30"),
    ("sum(a)", "{}", None),
    ("join({ a, b, c }, ' ')", '{"a":"x","b":null,"c":2}', '"x 2"'),
    ("join(a, '.')", '{"a":[1.10,true,"x"]}', '"1.10.true.x"'),
    ("split(a, '.')", '{"a":"x..y."}', '["x","","y",""]'),
    ("split(a, ', ')", '{"a":""}', "[]"),
    ("split(a, '')", '{"a":"hé"}', '["h","é"]'),
    ("a * 2", '{"a":4611686018427387903}', "9223372036854775806"),
    ("a * 0", '{"a":-1.5}', "0"),
]

MAPPINGS = {
    "colons on both sides": (
        [rule("a:b:c", "x:y:z")], '{"a":[{"b":[{"c":1},{"c":2}]},{"b":[]},{}]}',
        '{"x":[{"y":[{"z":1},{"z":2}]},{"y":[]},{}]}'),
    "two colons in one expression step together": (
        [rule("a:p * a:q", "x:t")], '{"a":[{"p":2,"q":3}]}', '{"x":[{"t":6}]}'),
    "a position as a value": ([rule("a[$0] .. $0", "x[$0]")], '{"a":["p","q"]}', '{"x":["p1","q2"]}'),
    "a position alone numbers what earlier rules wrote": (
        [rule("a:k", "x:k"), rule("$0", "x[$0].n")], '{"a":[{"k":7},{}]}', '{"x":[{"k":7,"n":1},{"n":2}]}'),
    "a null array and an absent one": (
        [rule("a[$0].k", "x[$0].k", default=1), rule("b[$0].k", "y[$0].k", default=1)], '{"a":null}', '{"x":null}'),
    "the longest of parallel arrays": (
        [rule("a[$0] or b[$0]", "x[$0]")], '{"a":[1],"b":[7,8]}', '{"x":[1,8]}'),
    "arrays that are not nested": (
        [rule("a[$0] .. b[$1]", "x[$1][$0]")], '{"a":["p","q"],"b":[1,2]}', '{"x":[["p1","q1"],["p2","q2"]]}'),
    "nested arrays turned round": (
        [rule("a[$0][$1]", "x[$1][$0]")], '{"a":[[1,2],[3,4]]}', '{"x":[[1,3],[2,4]]}'),
    "the result of a function is iterated": (
        [rule("trim(split(a, ',')[$0])", "x[$0].k")], '{"a":"p, q"}', '{"x":[{"k":"p"},{"k":"q"}]}'),
    "an iterator inside a function": (
        [rule("(function(n) return a[$0].k + n end)(1)", "x[$0]")], '{"a":[{"k":1}]}', '{"x":[2]}'),
    "an item that is null stays cleared": ([rule("trim(a[$0])", "x[$0]", missing="?", default="-")],
                                           '{"a":[null]}', '{"x":["-"]}'),
    "force in every item": (
        [rule("a[$0]", "x[$0].c", default="EUR", force=True)], '{"a":[1,2]}', '{"x":[{"c":"EUR"},{"c":"EUR"}]}'),
    "fixed positions and odd keys": (
        [rule("a", "x[2]"), rule("a", '["dc:title"]')], '{"a":1}', '{"x":[null,1],"dc:title":1}'),
    "absent keeps the earlier value": ([rule("a", "x"), rule("b", "x")], '{"a":1}', '{"x":1}'),
    "the whole record, then a change": (
        [rule("sourcedoc", "."), rule("2", "a.b"), rule("a.b", "was")], '{"a":{"b":1}}', '{"a":{"b":2},"was":1}'),
    "a copy of the target is its own": (
        [rule("1", "p.k"), rule("targetdoc.p", "q"), rule("2", "q.k")], "{}", '{"p":{"k":1},"q":{"k":2}}'),
    "conversions": (
        [rule("a", "a", type="number"), rule("b", "b", type="integer"), rule("c", "c", type="boolean"),
         rule("d", "d", type="number"), rule("e", "e", type="integer", default="7")],
        '{"a":" +.50","b":"1e3","c":0,"d":null}', '{"a":0.50,"b":1000,"c":false,"d":null,"e":7}'),
    "Pipe17's pre and post rules": (
        [rule("(function() targetdoc.n = #targetdoc.x end)()", "__PIPE17_POST_RULE__"), rule("k", "x"),
         rule("sourcedoc.k = 'abc'", "__PIPE17_PRE_RULE__")], "{}", '{"x":"abc","n":3}'),
    "a reference passes its id through": (
        [rule("a", "x", ref="customer"), rule("a", "y", ref={"from": "a", "to": "b"}, optional=True)],
        '{"a":7}', '{"x":7,"y":7}'),
    "a disabled rule is not even compiled": ([rule("a ? b : c", enabled=False)], "{}", "{}"),
}

BAD_RULES = [
    (rule("a[0]"), "positions count from 1"),
    (rule("a.b[0].c + 1"), "positions count from 1"),
    (rule("a", "x[0]"), "positions count from 1"),
    (rule("a[$0]"), "must be in the target too"),
    (rule("a[$0]", "x[$1]"), "must be in the source too"),
    (rule("a[$0].b[$0]", "x[$0]"), "needs an array of its own"),
    (rule("a != b"), "is written ~="),
    (rule("First Name"), '["like this"]'),
    (rule("a, b"), "one value"),
    (rule(""), "empty"),
    (rule("a", lookup="none.csv"), "none.csv"),
    (rule("a", lookup={"k": 1, "_k": 2}), "twice"),
    (rule("a", decide="t.csv"), "only one"),
    (rule("a", force=True), 'needs a "default"'),
    (rule("a", type="text"), "string, number, integer or boolean"),
    (rule("a", requier=True), 'did you mean "require"'),
    (rule("a", ref={"from": "customer"}), '"to"'),
    ({"target": "out"}, 'needs "source"'),
]

BAD_RECORDS = [
    (rule("a / 0"), '{"a":1}', "infinity"),
    (rule("a / a"), '{"a":0}', "NaN"),
    (rule("a .. b.c"), '{"a":"x"}', "nil value (field 'c')"),
    (rule("a:sub(1, 1)"), '{"a":"é"}', "UTF-8"),
    (rule("{ 1, k = 2 }"), "{}", "both positions and names"),
    (rule("{ [70412] = 1 }"), "{}", "tostring()"),
    (rule("trimm(a)"), "{}", "no such function ('trimm')"),
    (rule("map(a, trim)"), '{"a":["x"]}', "wrap a named one"),
    (rule("a[$0]", "x[$0]"), '{"a":{"k":1}}', "a is an object, not an array"),
    (rule("a[$0]", "x[$0]", require=True), "{}", "a is absent"),
    (rule("a[$0]", "x[$0]", type="number"), '{"a":[1,"1,50"]}', 'at x[2], "1,50" is not a number'),
    (rule("a", type="number"), '{"a":""}', '"" is not a number'),
    (rule("a", type="boolean"), '{"a":2}', "2 is not a boolean"),
    (rule("a", type="string"), '{"a":[]}', "an array is not a string"),
    (rule("a", lookup={"k": 1}, require=True), '{"a":"z"}', '"z" is not in the lookup'),
]

SCRIPTS_AROUND = {
    "a table is filled after it is assigned": (
        {"post": "local t = {} targetdoc.t = t table.insert(t, 'x')"}, '{"a":[3,1,2],"t":["x"]}'),
    "an empty object becomes a list": (
        {"pre": "sourcedoc.a = {}", "post": "table.insert(targetdoc.a, 1)"}, '{"a":[1]}'),
    "the table library edits the record": (
        {"pre": "table.sort(a) table.remove(a, 1) table.insert(a, 1, 9)"}, '{"a":[9,2,3]}'),
    "editing the source leaves what was mapped": ({"post": "sourcedoc.a[1] = 0"}, '{"a":[3,1,2]}'),
    "nil removes and null clears": ({"post": "targetdoc.a = nil targetdoc.b = null"}, '{"b":null}'),
    "a global hides a field": ({"pre": "a = { 5 }"}, '{"a":[5]}'),
    "the whole source is replaced": ({"pre": "sourcedoc = { a = 1 } sourcedoc.a = a + 1"}, '{"a":2}'),
    "a function from pre": (
        {"pre": "function twice(x) return 2 * x end", "post": "targetdoc.a = twice(a[1])"}, '{"a":6}'),
    "a nil target skips the record": ({"post": "targetdoc = nil"}, ""),
}
# fmt: on


@pytest.mark.parametrize(("source", "record", "value"), EXPRESSIONS)
def test_an_expression(run_rules, source, record, value):
    assert run_rules([rule(source)], record).stdout == (f'{{"out":{value}}}\n' if value else "{}\n")


@pytest.mark.parametrize("name", MAPPINGS)
def test_a_mapping(run_rules, name):
    rules, record, target = MAPPINGS[name]
    assert run_rules(rules, record).stdout == target + "\n"


@pytest.mark.parametrize("name", SCRIPTS_AROUND)
def test_pre_and_post(run_rules, name):
    scripts, target = SCRIPTS_AROUND[name]
    assert run_rules([rule("a", "a")], '{"a":[3,1,2]}', **scripts).stdout.strip() == target


@pytest.mark.parametrize(("bad", "cause"), BAD_RULES)
def test_a_bad_rule_is_refused_with_its_name_target_and_place(run_rules, bad, cause):
    result = run_rules([{"name": "The One", **bad}], "{}", status=2)
    assert any(
        line.startswith("syncline: m.json:") and f'rule "The One" for {bad["target"]}: ' in line and cause in line
        for line in result.stderr.splitlines()
    )
    assert not result.stdout


@pytest.mark.parametrize(("failing", "record", "cause"), BAD_RECORDS)
def test_a_record_error_names_its_rule_and_cause(run_rules, failing, record, cause):
    result = run_rules([failing], record, status=1)
    assert f"m.json:3: rule for {failing['target']}: " in result.stderr
    assert cause in result.stderr
    assert not result.stdout


@pytest.mark.parametrize("line", ["post: targetdoc.n = #items", "mappings:\n  - target: n\n    source: #items"])
def test_lua_cut_short_by_a_yaml_comment_is_explained(syncline, line):
    syncline.write("m.yaml", line + "\n")
    assert "starts a YAML comment" in syncline("map", "m.yaml", status=2).stderr


def test_a_record_with_very_many_items_stays_below_the_limits(run_rules):
    item = "{" + ",".join(f'"field{n}":{n}' for n in range(20)) + "}"
    rules = [rule(f"a[$0].field{n} or 0", f"x[$0].f{n}") for n in range(5)]
    (target,) = run_rules(rules, '{"a":[' + ",".join([item] * 30000) + "]}").rows
    assert target == {"x": [{f"f{n}": n for n in range(5)}] * 30000}


def test_a_decide_table_iterates(syncline, run_rules):
    syncline.write("t.csv", "country,lines[$0].grams,box\nNL,<500,letter\n,,parcel\n")
    result = run_rules([{"decide": "t.csv", "target": "boxes[$0]"}], '{"country":"NL","lines":[{"grams":9},{}]}')
    assert result.rows == [{"boxes": ["letter", "parcel"]}]


def test_a_number_written_in_yaml_keeps_its_zeros_as_a_string(syncline):
    syncline.write("m.yaml", "mappings: [{ target: account, default: 0450, type: string }]")
    assert syncline("map", "m.yaml", stdin="{}").rows == [{"account": "0450"}]


@pytest.mark.parametrize("source", ["a * b", "a / b * 100", "a + b - 0.5", "a .. ' ' .. b", "#a", "#a + b"])
def test_an_expression_worked_out_in_c_gives_what_lua_gives(run_rules, source):
    chance = random.Random(source)

    def value():
        digits = chance.choice([f"{chance.uniform(-999, 999):.2f}", str(chance.randrange(10 ** chance.randrange(21)))])
        odd = chance.choice(
            ["null", "true", "[1,2]", "{}", '"é\\n"', '""', "-0", "0", "1e3", "1e400", '" 7"', '"0x10"']
        )
        return chance.choice([digits, digits, f'"{digits}"', odd])

    records = [f'{{"a":{value()},"b":{value()}}}' for _ in range(3000)]
    direct, in_lua = (run_rules([rule(text)], *records, status=1) for text in (source, f"({source})"))
    assert direct.stdout.count("\n") > 20
    assert direct.output == in_lua.output
