"""Workloads that compare syncline with a limit: what the target allows, what a changed record costs, or a goal."""

import bisect
import hashlib
import hmac
import http.client
import json
import statistics
import subprocess
import time
from collections.abc import Iterator

from against_peers import marginal_us
from measuring import Cost, await_port, free_port, measure, started
from stage import Row, Stage

CONCURRENCY = 32  # as in workspace/erp/connector.yaml
FIRST_ORDER_ID = 5450789469000  # as in api/orders.go
SALE_FIELDS = 19  # the leaves and arrays that workspace/sale.yaml writes


def row(what: str, measured: float, baseline: float, baseline_is: str) -> Row:
    figures = {"measured": round(measured, 1), "baseline": round(baseline, 1), "ratio": round(measured / baseline, 3)}
    return {"what": what, **figures, "baseline_is": baseline_is}


def orders_to(target: str) -> Row:
    return {"orders": {"from": {"shop.order": None}, "to": {f"erp.{target}": {"mapping": "sale.yaml"}}}}


def write_times_s(stage: Stage, count: int, target: str, latency_ms: int = 0, **overrides: Row) -> list[float]:
    with stage.trial(count, latency_ms=latency_ms) as trial:
        trial.configure(orders_to(target), **overrides)
        subprocess.run([stage.program, "sync"], check=True, **trial.placement)
        return sorted(time_us / 1e6 for time_us in trial.fetch("/arrivals"))


def slow_target(stage: Stage) -> Iterator[Row]:
    """a target that takes 100 ms a call"""
    for target, batch_size, concurrency in (("sale", 1, CONCURRENCY), ("sale_in_bulk", 100, 8)):
        ideal = concurrency * batch_size / 0.1
        count = stage.scaled(int(ideal * 15))
        runs = [write_times_s(stage, count, target, 100, erp={"concurrency": concurrency}) for _ in range(stage.rounds)]
        rate = statistics.median(count / (times[-1] + 0.1 - times[0]) for times in runs)
        yield row(f"records/s, {concurrency} x {batch_size}", rate, ideal, "concurrency x batch size / latency")


def rate_limit(stage: Stage) -> Iterator[Row]:
    """a target that allows 200 calls a second"""
    budget = 200
    count = max(stage.scaled(budget * 20), budget * 3)
    limit: Row = {"rate_limit": {"requests": budget, "per": "1s"}}
    runs = [write_times_s(stage, count, "sale", erp=limit) for _ in range(stage.rounds)]
    rate = statistics.median((count - budget) / (times[-1] - times[budget - 1]) for times in runs)
    busiest = max(bisect.bisect_left(times, start + 1) - index for times in runs for index, start in enumerate(times))
    yield row("calls/s after the first budget", rate, budget, "the budget")
    yield row("most calls in any second", busiest, budget, "the budget")


def unchanged(stage: Stage) -> Iterator[Row]:
    """200,000 orders, read again after they were synced"""

    def twice(count: int) -> tuple[Cost, Cost]:
        command = [stage.program, "sync", "bulk"]
        with stage.trial(count) as trial:
            return measure(command, **trial.placement), measure(command, **trial.placement)

    count = stage.scaled(200_000)
    rounds = [(twice(count // 4), twice(count)) for _ in range(stage.rounds)]
    first_us, again_us = (marginal_us([(small[run], full[run]) for small, full in rounds], count) for run in (0, 1))
    yield row("CPU us a record", again_us, first_us, "the first sync of the same records")


def link_size(stage: Stage) -> Iterator[Row]:
    """Redis's memory after 100,000 orders"""

    def used_bytes() -> int:
        info = subprocess.check_output(["redis-cli", "-p", str(stage.redis_port), "info", "memory"], text=True)
        return int(info.partition("used_memory_dataset:")[2].split()[0])

    count, before = stage.scaled(100_000), used_bytes()
    write_times_s(stage, count, "sale_in_bulk")
    goal = 200 + 8 * SALE_FIELDS
    yield row("bytes a record, in all", (used_bytes() - before) / count, goal, "the goal for a link: 200 + 8 a field")


def send_event(port: int, order_id: int) -> None:
    body = json.dumps({"type": "order", "id": order_id}).encode()
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request(
        "POST", "/hooks/shop", body, {"X-Signature": hmac.new(b"bench-key", body, hashlib.sha256).hexdigest()}
    )
    status = connection.getresponse().status
    connection.close()
    if status >= 300:
        raise SystemExit(f"a webhook was answered with {status}")


def webhook(stage: Stage) -> Iterator[Row]:
    """1,000 events, one at a time, each for a new order"""
    warm_up, port = 2000, free_port()  # a new broker runs interpreted for its first few thousand requests
    count = stage.scaled(1000) * stage.rounds + warm_up
    verify = {"type": "hmac", "hash": "sha256", "encoding": "hex", "header": "X-Signature", "secret": "bench-key"}
    shop: Row = {
        "webhook": {"verify": verify, "datatype": "type", "id": "id"},
        "datatypes": {"order": {"list": {"path": "/no-orders"}, "get": {"path": "/orders/{id}"}}},
    }
    delays_ms = []
    with stage.trial(count) as trial:
        trial.configure(orders_to("sale"), shop=shop)
        trial.environment["SYNCLINE_LISTEN"] = f"127.0.0.1:{port}"
        with started([stage.program, "up"], **trial.placement) as process:
            await_port(process, port)
            for index in range(count):
                sent_us = time.time_ns() // 1000
                send_event(port, FIRST_ORDER_ID + index)
                delays_ms.append((trial.fetch(f"/arrivals/{index}") - sent_us) / 1000)
                time.sleep(0.01 if index >= warm_up else 0)
    percentiles = statistics.quantiles(delays_ms[warm_up:], n=100, method="inclusive")
    for percent in (50, 99):
        yield row(f"ms from event to write, p{percent}", percentiles[percent - 1], 25, "the goal for p99")
