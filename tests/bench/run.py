"""Measure syncline against its peers and its limits. A run fails unless each record arrives once, rightly mapped."""

import argparse
import json
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import against_limits
import against_peers
import files
import functions
import hops
import mappings
import references
from stage import Row, Stage, fresh_stage

# A workload is a function from a fresh stage to the rows of its table. Its docstring is its line in --help.
WORKLOADS: dict[str, Callable[[Stage], Iterator[Row]]] = {
    "bulk": against_peers.bulk,
    "single": against_peers.single,
    "map": against_peers.map_file,
    "functions": functions.each_function,
    "map-forms": mappings.forms,
    "map-payloads": mappings.payloads,
    "unchanged": against_limits.unchanged,
    "references": references.orders_before_customers,
    "hop": hops.one_company_changes,
    "link-size": against_limits.link_size,
    "slow-target": against_limits.slow_target,
    "rate-limit": against_limits.rate_limit,
    "webhook": against_limits.webhook,
    "file": files.large_file,
}


def parse_options() -> argparse.Namespace:
    listing = "".join(f"\n  {name:14}{workload.__doc__}" for name, workload in WORKLOADS.items())
    parser = argparse.ArgumentParser(
        "./dev bench",
        description=__doc__,
        epilog=f"workloads:{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), metavar="WORKLOAD", help="default: all")
    parser.add_argument("--program", default="build/syncline", help="default: %(default)s")
    parser.add_argument("--engines", type=lambda text: text.split(","), default=[], help="as in syncline,by-hand")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of records")
    parser.add_argument("--rounds", type=int, default=1, help="the median is shown")
    parser.add_argument("--json", action="store_true", help="one object a row")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(WORKLOADS):
        parser.error(f"no workload is called {unknown.pop()}")
    if not shutil.which("go"):
        parser.error("the benchmark's API needs Go 1.22 or later on the PATH")
    return options


def print_table(rows: list[Row]) -> None:
    lines = [list(row) for row in rows[:1]] + [[str(value) for value in row.values()] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
    print(flush=True)


def main() -> None:
    options = parse_options()
    for name in options.workloads:
        with fresh_stage(str(Path(options.program).resolve()), options.scale, options.rounds, options.engines) as stage:
            rows: list[Row] = [{"workload": name, **row} for row in WORKLOADS[name](stage)]
        if options.json:
            print(*map(json.dumps, rows), sep="\n", flush=True)
        else:
            print_table(rows)


if __name__ == "__main__":
    main()
