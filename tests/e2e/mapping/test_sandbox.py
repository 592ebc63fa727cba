"""Scripts: their limits, what they cannot reach, and that records leave nothing behind."""

import pytest

RUNAWAYS = {
    "a loop": ("while true do end", "instructions"),
    "a loop around pcall": ("while true do pcall(function() while true do end end) end", "limit"),
    "a loop in xpcall's handler": ("xpcall(error, function() while true do end end)", "instructions"),
    "a caught loop": ("pcall(function() while true do end end)", "instructions"),
    "caught recursion": ("local function f() return 1 + f() end pcall(f)", "stack"),
    "recursion through C": ("local function f() return ('x'):gsub('x', f) end pcall(f)", "stack"),
    "a doubling string": ("pcall(function() local s = 'x' while true do s = s .. s end end)", "memory"),
    "one huge string": ("pcall(string.rep, 'x', 1e9)", "memory"),
    "a growing table": ("pcall(function() local t = {} while true do t[#t + 1] = {} end end)", "limit"),
    "a growing record": ("pcall(function() for i = 1, 1e9 do source.a[i] = ('x'):rep(9999) end end)", "memory"),
    "a result that unfolds": ("local t = {} for _ = 1, 60 do t = { t, t } end do return t end", "limit"),
    "a backtracking pattern": ("pcall(string.find, ('a'):rep(9999), '.-.-.-.-.-b')", "time"),
    "a backtracking iterator": ("for _ in ('a'):rep(9999):gmatch('.-.-.-.-.-b') do end", "time"),
    "moving nothing for ever": ("table.move({}, 1, 1e15, 1)", "time"),
    "slow steps": ("local s = ('é'):rep(1e6) while true do utf8.len(s) end", "time"),
}


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_script_fails_only_its_record(run_script, name):
    code, limit = RUNAWAYS[name]
    script = f"return function(source) if source.a then {code} end return {{ n = source.n }} end"
    result = run_script(script, '{"n":1}', '{"n":2,"a":[]}', '{"n":3}', status=1)
    assert result.rows == [{"n": 1}, {"n": 3}]
    assert "record 2" in result.stderr
    assert limit in result.stderr or "time limit" in result.stderr  # which comes first in a sanitized build


def test_the_rules_after_a_runaway_still_report_their_errors(run_rules):
    rules = [
        {"source": "a[$0] and ('a'):rep(9999):find('.-.-.-.-.-b')", "target": "stuck[$0]"},
        {"source": "(function() while true do end end)()", "target": "looping"},
        {"source": "upper(a)", "target": "wrong"},
        {"source": "lower('A')", "target": "fine"},
    ]
    errors = run_rules(rules, '{"a":[1,2,3]}', status=1).stderr.splitlines()
    assert [line.split("rule for ")[1].split(":")[0] for line in errors] == ["stuck[$0]", "looping", "wrong"]


def test_honest_work_stays_below_the_limits(run_script):
    script = "return function() local n = 0 for i = 1, 1e6 do n = n + i end return { n = n } end"
    assert run_script(script, *["{}"] * 40).rows == [{"n": 500000500000}] * 40


def test_ordinary_errors_can_be_caught(run_script):
    script = "return function() return { { pcall(error, 'a') }, { xpcall(error, string.upper, 'b') } } end"
    assert run_script(script, "{}").rows == [[[False, "a"], [False, "B"]]]


def test_nothing_outside_can_be_reached(run_script):
    names = "io os package require load loadfile dofile debug coroutine print collectgarbage rawset _G"
    names += " getmetatable setmetatable"
    fields = ", ".join(f"{name} = type({name})" for name in names.split())
    assert run_script(f"return function() return {{ {fields} }} end", "{}").rows == [
        dict.fromkeys(names.split(), "nil")
    ]


def test_no_variable_outlives_its_record(run_script, run_rules):
    script = """
        local seen, count = {}, 0
        total = 0
        return function(source)
            count, total, stray, seen[#seen + 1] = count + 1, total + 1, (stray or 0) + 1, source
            return { count, total, stray, #seen }
        end"""
    assert run_script(script, "{}", "{}").rows == [[1, 1, 1, 1]] * 2
    assert run_rules([{"source": "n", "target": "n"}], "{}", "{}", pre="n = (n or 0) + 1").rows == [{"n": 1}] * 2


@pytest.mark.parametrize("change", ["string.kept = source", "settings.kept = 1", "table.insert(math, 1)"])
def test_what_records_share_cannot_be_changed(run_script, change):
    assert "m.lua:1: " in run_script(f"return function(source) {change} end", "{}", status=1).stderr


def test_a_script_walks_and_edits_its_source(run_script):
    script = """return function(source)
        local keys = {}
        for key in pairs(source.o) do keys[#keys + 1], source.o[key] = key, nil end
        for key in pairs({ b = 1, a = 1, c = 1 }) do keys[#keys + 1] = key end
        for position in ipairs(source.list) do keys[#keys + 1] = position end
        for _ in ipairs(source.none) do error("nil has no items") end
        source.keys, source.empty = keys, next(source.o) == nil
        return source
    end"""
    assert run_script(script, '{"o":{"z":1,"y":2},"list":[1.10,null,3]}').stdout == (
        '{"o":{},"list":[1.10,null,3],"empty":true,"keys":["z","y","a","b","c",1,2,3]}\n'
    )


def test_a_script_compares_decimals_with_numbers_and_keeps_its_line_numbers(run_script):
    script = "-- a\n--[[ b\n]] return function(s)\n  assert(round(s.a, 2) == 1.01, [[\nno]])\n error('here') end"
    assert "m.lua:6: here" in run_script(script, '{"a":1.005}', status=1).stderr


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("return function(source) source.me = source return {} end", "does a table contain itself?"),
        ("return function() return 5 end", "must be an object or an array"),
        ("return function() return { f = trim } end", "a function that was not called"),
    ],
)
def test_a_result_that_json_cannot_hold_is_an_error(run_script, code, cause):
    assert cause in run_script(code, "{}", status=1).stderr


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("return function(source)\n  return {\nend", "m.lua:3: "),
        ("local function convert() end", "must return a function"),
        ("return { convert = function() end }", "return function(source)"),
        ("while true do end", "m.lua: Lua passed"),
        ("return function(source)\n  return source.items[0]\nend", "m.lua:2: positions count from 1"),
        ("return function() end".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_bad_script_is_refused_at_load(run_script, code, cause):
    assert cause in run_script(code, status=2).stderr


def test_a_script_saved_on_windows_runs(syncline):
    syncline.write("M.LUA", "\ufeffreturn function()\r\n  return { a = 1 }\r\nend\r\n")
    assert syncline("map", "M.LUA", stdin="{}").rows == [{"a": 1}]
