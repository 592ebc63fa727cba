"""The mapping functions, against their manual and against Python's own decimals, zones and translations."""

import decimal
import gettext
import json
import random
import re
from collections import defaultdict
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

import pytest

from harness.program import ROOT

EXAMPLES = re.findall(r"^\| `([^`]+)` \| (?:`([^`]+)`|error: (.+)) \|$", (ROOT / "docs/functions.md").read_text(), re.M)
assert len(EXAMPLES) > 50
CENT = Decimal("0.01")


def exactly(text):
    return json.loads(text, parse_float=lambda digits: ("number", digits))


def run(syncline, expression, records=({},), **options):
    syncline.write("m.json", json.dumps({"mappings": [{"source": expression, "target": "result"}]}))
    return syncline("map", "m.json", stdin="\n".join(map(json.dumps, records)), **options)


def results(syncline, expression, records):
    lines = run(syncline, expression, records).stdout.splitlines()
    return [json.loads(line, parse_float=Decimal).get("result") for line in lines]


@pytest.mark.parametrize(("expression", "value", "error"), EXAMPLES, ids=[row[0] for row in EXAMPLES])
def test_the_manuals_example(syncline, expression, value, error):
    result = run(syncline, expression, status=1 if error else 0)
    if error:
        assert error in result.stderr
    else:
        assert exactly(result.stdout)["result"] == exactly(value)


@pytest.mark.parametrize(
    "name",
    ["trim", "lower", "decimal", "round", "prices", "split_name", "join_name", "split_address", "country", "date"],
)
def test_null_stays_null_and_absent_stays_absent(syncline, name):
    assert run(syncline, f"{name}(x)", [{"x": None}, {}]).rows == [{"result": None}, {}]


@pytest.mark.parametrize(
    ("expression", "error"),
    [
        ("trim({})", "text or a number is needed"),
        ("decimal(true)", "a number is needed, not a boolean"),
        ("decimal(1) + nil", "a number is needed, not nil"),
        ("decimal('1e70') * '1e70'", "at most 76 digits"),
        ("decimal('1e999999999999')", "not a decimal number"),
        ("round(1, 1 << 40)", "at most 76 digits"),
        ("prices(5)", "a table such as"),
        ("prices{ net = 1, rate = -100 }", "cannot be negative"),
        ("prices{ tax = 5, rate = 0 }", "inconsistent"),
        ("format_date(0)", "a pattern such as"),
        ("date('2025-01-01', nil, 'Oslo')", "unknown time zone"),
        ("date(1751314500123)", "epoch_ms"),
        ("country('DK', '../nl')", "no country names"),
    ],
)
def test_a_wrong_argument_is_that_records_error(syncline, expression, error):
    assert error in run(syncline, expression, status=1).stderr


def random_decimal(draw):
    digits = draw.choice([1, 3, 9, 19, 20, 30])
    return Decimal(f"{draw.randrange(-(10**digits), 10**digits)}e-{draw.randrange(8)}")


def test_decimals_agree_with_pythons(syncline):
    draw = random.Random(1)
    pairs = [(random_decimal(draw), random_decimal(draw) or Decimal(7)) for _ in range(3000)]
    expression = "{ decimal(a) + b, a - decimal(b), decimal(a) * b, round(a, 2), decimal(a) < b, decimal(a) / b }"
    rows = results(syncline, expression, [{"a": str(a), "b": str(b)} for a, b in pairs])
    with decimal.localcontext(prec=200, rounding=decimal.ROUND_HALF_UP):
        for (a, b), (*exact, below, quotient) in zip(pairs, rows, strict=True):
            expected = [a + b, a - b, a * b, a.quantize(CENT)]
            assert exact == expected and below == (a < b)
            assert [Decimal(x).as_tuple().exponent for x in exact] == [x.as_tuple().exponent for x in expected]
            assert quotient == (a / b).quantize(Decimal(quotient))
            assert abs(quotient - a / b) <= abs(a / b) * Decimal("1e-27")


def test_prices_add_up_and_are_consistent_with_themselves(syncline):
    draw = random.Random(2)
    rates = ["0", "5.5", "7.7", "8.875", "21", "27"]
    given = [
        {draw.choice(["net", "gross"]): str(draw.randrange(-9999, 999_999) * CENT), "rate": draw.choice(rates)}
        for _ in range(3000)
    ]
    rows = results(syncline, "prices(prices(sourcedoc))", given)
    for parts, row in zip(given, rows, strict=True):
        factor = 1 + Decimal(parts["rate"]) / 100
        other = Decimal(parts["net"]) * factor if "net" in parts else Decimal(parts["gross"]) / factor
        assert row["gross" if "net" in parts else "net"] == other.quantize(CENT, decimal.ROUND_HALF_UP)
        assert row["net"] + row["tax"] == row["gross"]


def test_every_zone_agrees_with_pythons(syncline):
    draw = random.Random(3)
    zones = sorted(zone for zone in available_timezones() if zone[0].isupper())
    times = [datetime.fromtimestamp(draw.randrange(2**32), ZoneInfo(zone)) for zone in zones for _ in range(10)]
    records = [{"at": int(time.timestamp()), "zone": time.tzinfo.key} for time in times]
    expression = "{ format_date(at, '%F %T %Z', zone), date(format_date(at, '%F %T', zone), nil, zone) }"
    assert results(syncline, expression, records) == [
        [f"{time:%F %T %Z}", f"{time.replace(fold=0).astimezone(UTC):%FT%TZ}"] for time in times
    ]


def test_a_country_is_found_in_every_language(syncline):
    countries = json.loads(Path("/usr/share/iso-codes/json/iso_3166-1.json").read_text())["3166-1"]
    meanings = defaultdict(set)
    for path in Path("/usr/share/locale").glob("*/LC_MESSAGES/iso_3166-1.mo"):
        with path.open("rb") as file:
            catalog = gettext.GNUTranslations(file)
        for country in countries:
            meanings[catalog.gettext(country["name"])].add(country["alpha_2"])
    found = results(
        syncline, "select(2, pcall(function() return country(name).iso2 end))", [{"name": n} for n in meanings]
    )
    wrong = {name: code for name, code in zip(meanings, found, strict=True) if code not in meanings[name]}
    # A few translations are another country's name.
    assert len(meanings) > 10_000 and len(wrong) < len(meanings) / 500, wrong


def test_a_mistranslation_is_outvoted(syncline):
    names = ["República Dominicana", "México", "Samoa", "Paraguai"]
    assert results(syncline, "country(name).iso2", [{"name": name} for name in names]) == ["DO", "MX", "WS", "PY"]


def test_now_is_the_present(syncline):
    before = datetime.now(UTC).replace(microsecond=0)
    assert before <= datetime.fromisoformat(results(syncline, "now()", [{}])[0]) <= datetime.now(UTC)
