"""Records that must wait for others."""

import math
from collections.abc import Iterator

from against_limits import row
from against_peers import marginal_us, run_flow
from measuring import Cost, measure
from stage import PAGE_SIZE, Row, Stage

BATCH_SIZE = 100
ORDERS_A_CUSTOMER = 5
CUSTOMER = {
    "id": "id",
    "list": {
        "path": "/customers",
        "records": "customers",
        "paginate": {"type": "cursor", "next": "next", "param": "after"},
    },
    "get": {"path": "/customers/{id}"},
}
CONTACT = {
    "id": "id",
    "insert": {
        "method": "POST",
        "path": "/contacts/batch",
        "body": {"inputs": "{records}"},
        "records": "results",
        "batch": {"size": BATCH_SIZE, "match": "email"},
    },
}
FLOWS = {
    "orders": {"from": {"shop.order": None}, "to": {"erp.sale_in_bulk": {"mapping": "sale-with-contact.yaml"}}},
    "customers": {"from": {"shop.customer": None}, "to": {"erp.contact": None}},
}


def run_with_customers(stage: Stage, count: int) -> Cost:
    customers = count // ORDERS_A_CUSTOMER
    with stage.trial(count, customers=customers) as trial:
        shop: Row = {"timeout": "10m", "datatypes": {"customer": CUSTOMER}}
        trial.configure(FLOWS, shop=shop, erp={"datatypes": {"contact": CONTACT}})
        cost = measure([stage.program, "sync"], **trial.placement)
        progress = trial.fetch("/progress")
    if progress["contacts"] != customers:
        raise SystemExit(f"{customers} contacts were due, but: {progress}")
    cost.calls = progress["calls"]
    return cost


def orders_before_customers(stage: Stage) -> Iterator[Row]:
    """100,000 orders that are read before their 20,000 customers"""
    count = stage.scaled(100_000)
    waiting, plain = [], []
    run_with_customers(stage, count // 4)  # warms the broker
    for _ in range(stage.rounds):
        waiting.append((run_with_customers(stage, count // 4), run_with_customers(stage, count)))
        plain.append((run_flow("bulk", stage, "syncline", count // 4), run_flow("bulk", stage, "syncline", count)))
    peaks_mb = [max(full.peak_mb for _, full in pairs) for pairs in (waiting, plain)]
    fewest = sum(math.ceil(n / size) for n in (count, count // ORDERS_A_CUSTOMER) for size in (PAGE_SIZE, BATCH_SIZE))
    yield row("CPU us an order, customers included", marginal_us(waiting, count), marginal_us(plain, count), "bulk")
    yield row("peak MB", peaks_mb[0], peaks_mb[1], "bulk")
    yield row("calls", max(full.calls for _, full in waiting), fewest, "pages and full batches")
