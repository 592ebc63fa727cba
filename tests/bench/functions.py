"""What a rule costs when it calls a function or consults a table, beside a rule that copies a field."""

import json
import os
import subprocess
from collections.abc import Iterator

from stage import Row, Stage

TABLE_ROWS = (10, 100_000)
EXPRESSIONS = [
    "decimal(price) * count + 0.5",
    "round(price, 1)",
    "prices{ gross = price, rate = 21 }.net",
    "split_name(name).last",
    "split_address(line).number",
    "country(code).iso3",
    "country(land).iso3",
    "date(moment)",
    "date(typed, '%d-%m-%Y %H:%M', 'Europe/Oslo')",
    "format_date(moment, '%d.%m.%Y %H:%M', 'Europe/Oslo')",
    "upper(name)",
]


def record(number: int) -> str:
    varied = {
        "name": ["Joris van der Wielakker", "Mary Ann Smith", "García Romero, Lucía"],
        "line": ["Oude Haven 112 B", "12 W 42nd St Apt 4B", "Straße des 17. Juni 135"],
        "code": ["DK", "NLD", "se"],
        "land": ["Denemarken", "Schweden", "Norvège"],
    }
    fields = {"sku": f"S{number * 7919 % max(TABLE_ROWS)}", "count": number % 50, "price": f"{number % 999}.95"}
    fields |= {"moment": "2025-06-30T20:15:00-04:00", "typed": "05-01-2025 00:30"}
    return json.dumps(fields | {key: values[number % 3] for key, values in varied.items()}) + "\n"


def cpu_s(stage: Stage, rule: dict[str, str], file: str) -> float:
    """The least of several runs, since these are short enough for noise to matter."""
    (stage.folder / "rule.json").write_text(json.dumps({"mappings": [rule | {"target": "result", "require": True}]}))
    times = []
    for _ in range(3 * stage.rounds):
        process = subprocess.Popen(
            [stage.program, "map", "rule.json", file], cwd=stage.folder, stdout=subprocess.DEVNULL
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            raise SystemExit(f"{rule} failed")
        times.append(usage.ru_utime + usage.ru_stime)
    return min(times)


def rules(stage: Stage) -> Iterator[tuple[str, dict[str, str]]]:
    for expression in EXPRESSIONS:
        yield expression, {"source": expression}
    for rows in TABLE_ROWS:
        keys = [f"S{number}" for number in range(rows)]
        (stage.folder / "lookup.csv").write_text("sku,bin\n" + "".join(f"{key},A\n" for key in keys))
        (stage.folder / "decide.csv").write_text("sku,count,bin\n" + "".join(f"{key},<25,A\n" for key in keys))
        yield f"lookup, {rows:,} rows", {"source": "sku", "lookup": "lookup.csv", "default": "B"}
        yield f"decide, {rows:,} rows", {"decide": "decide.csv", "default": "B"}


def each_function(stage: Stage) -> Iterator[Row]:
    """200,000 records through one rule, for each family of functions and each kind of table"""
    count = stage.scaled(200_000)
    (stage.folder / "one.jsonl").write_text(record(0))
    (stage.folder / "all.jsonl").write_text("".join(map(record, range(count))))
    copying_s = cpu_s(stage, {"source": "sku"}, "all.jsonl") - cpu_s(stage, {"source": "sku"}, "one.jsonl")
    for title, rule in rules(stage):
        start_s = cpu_s(stage, rule, "one.jsonl")
        mapping_s = cpu_s(stage, rule, "all.jsonl") - start_s
        yield {
            "rule": title,
            "start_ms": round(start_s * 1e3, 1),
            "added_us": round((mapping_s - copying_s) / count * 1e6, 2),
            "ratio": round(mapping_s / copying_s, 2),
        }
