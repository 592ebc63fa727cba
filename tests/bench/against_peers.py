"""Workloads that syncline and its peers all do, compared by CPU a record."""

import json
import random
import statistics
import subprocess
from collections.abc import Callable, Iterator
from functools import partial

from measuring import Cost, group_usage, measure
from stage import API, CACHE, HERE, JAVA, Row, Stage, build, require_all_right

BENTHOS = str(CACHE / "peers/benthos/benthos")
PEER_JAVA = [*JAVA, "-Xmx256m"]


def run_map(stage: Stage, engine: str, count: int) -> Cost:
    size = [str(random.randrange(2**32)), str(count)]
    orders, sales = stage.folder / "orders.jsonl", stage.folder / "sales.jsonl"
    command = {
        "syncline": [stage.program, "map", str(HERE / "workspace/sale.yaml"), str(orders)],
        "by-hand": [*PEER_JAVA, "Sales", str(orders)],
        "benthos": [BENTHOS, "run", "map.yaml"],
        "jq": ["jq", "-c", "-f", str(HERE / "peers/sale.jq"), str(orders)],
    }[engine]
    with orders.open("wb") as out:
        subprocess.run([API, "orders", *size], stdout=out, check=True)
    with orders.open("rb") as source, sales.open("wb") as out:
        cost = measure(command, stdin=source, stdout=out, cwd=HERE / "peers/benthos")
    require_all_right(json.loads(subprocess.check_output([API, "judge", *size], input=sales.read_bytes())), count)
    return cost


def run_flow(flow: str, stage: Stage, engine: str, count: int) -> Cost:
    command = {
        "syncline": [stage.program, "sync", flow],
        "by-hand": [*PEER_JAVA, "ByHand", flow],
        "camel": [*PEER_JAVA, "OnCamel", flow],
        "benthos": [BENTHOS, "run", f"{flow}.yaml"],
    }[engine]
    with stage.trial(count, "peers/benthos" if engine == "benthos" else "workspace") as trial:
        before_s = sum(group_usage(pid)[0] for pid in stage.server_pids)
        cost = measure(
            command, lambda: engine != "syncline" and trial.fetch("/progress")["sales"] >= count, **trial.placement
        )
        cost.servers_cpu_s = sum(group_usage(pid)[0] for pid in stage.server_pids) - before_s
        cost.calls = trial.fetch("/progress")["calls"]
    return cost


def marginal_us(pairs: list[tuple[Cost, Cost]], count: int, field: str = "cpu_s") -> float:
    """The difference between a quarter-size and a full run, which takes out start-up and JIT warm-up."""
    extra_s = statistics.median(getattr(full, field) - getattr(small, field) for small, full in pairs)
    return round(float(extra_s) / (count - count // 4) * 1e6, 1)


def compare(stage: Stage, run: Callable[[Stage, str, int], Cost], records: int, peers: list[str]) -> Iterator[Row]:
    count = stage.scaled(records)
    engines = [engine for engine in ["syncline", *peers] if engine in stage.engines or not stage.engines]
    if "benthos" in engines:
        build("peers/benthos")
    pairs: dict[str, list[tuple[Cost, Cost]]] = {engine: [] for engine in engines}
    for engine in engines[:1]:
        run(stage, engine, count // 4)  # warms the broker
    for engine in engines * stage.rounds:
        pairs[engine].append((run(stage, engine, count // 4), run(stage, engine, count)))
    for engine, costs in pairs.items():
        yield {
            "engine": engine,
            "records": count,
            "cpu_us": marginal_us(costs, count),
            "servers_cpu_us": marginal_us(costs, count, "servers_cpu_s"),
            "wall_s": round(statistics.median(full.wall_s for _, full in costs), 1),
            "peak_mb": round(max(full.peak_mb for _, full in costs)),
            "calls": costs[0][1].calls,
        }


def bulk(stage: Stage) -> Iterator[Row]:
    """400,000 orders, read in pages, mapped, and inserted in batches of 100"""
    return compare(stage, partial(run_flow, "bulk"), 400_000, ["by-hand", "camel", "benthos"])


def single(stage: Stage) -> Iterator[Row]:
    """120,000 orders, inserted one a call"""
    return compare(stage, partial(run_flow, "single"), 120_000, ["by-hand", "camel", "benthos"])


def map_file(stage: Stage) -> Iterator[Row]:
    """200,000 orders, mapped from a file to a file"""
    return compare(stage, run_map, 200_000, ["by-hand", "benthos", "jq"])
