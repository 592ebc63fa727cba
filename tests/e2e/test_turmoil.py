"""Everything at once: separate services killed at random, edits all the while, and a target that misbehaves."""

import os
import random
import time

import pytest

from harness.http import Reply
from harness.program import eventually

SERVICES = ["collect", "transform", "preshare", "share"] * 2
ROUNDS = 12


def misbehaving(chance):
    def handler(_request, proceed):
        luck = chance.random()
        if luck < 0.02:
            return Reply(429, headers={"Retry-After": "0"})
        if luck < 0.04:
            return Reply(500)
        reply = proceed()
        return Reply(None) if luck < 0.06 else reply

    return handler


def edit_at_random(shop, chance, clock):
    for _ in range(25):
        clock[0] += 1
        people, orders, luck = list(shop.contacts), list(shop.orders), chance.random()
        if luck < 0.15:
            shop.contacts.add(email=f"person{clock[0]}@example.net", count=clock[0])
        elif luck < 0.4:
            shop.orders.add(number=clock[0], count=clock[0], buyer=chance.choice(people)["id"])
        elif luck < 0.5 and orders:
            shop.orders.remove(chance.choice(orders))
        elif luck < 0.75 and orders:
            shop.orders.edit(chance.choice(orders), count=clock[0], buyer=chance.choice(people)["id"])
        else:
            shop.contacts.edit(chance.choice(people), count=clock[0])
        time.sleep(0.01)


def as_read(api):
    emails = {person["id"]: person["email"] for person in api.contacts}
    people = sorted((person["email"], person["count"]) for person in api.contacts)
    return people, sorted((order["number"], order["count"], emails[order["buyer"]]) for order in api.orders)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "1"))))
@pytest.mark.parametrize("settled_by", ["key", "look-up"])
def test_both_sides_agree_once_the_faults_stop(workspace, shop, crm, seed, settled_by):
    chance, clock = random.Random(seed), [0]
    shop.orders, crm.orders = shop.collection("order"), crm.collection("order")
    for collection, field in ((crm.contacts, "email"), (crm.orders, "number")):
        if settled_by == "key":
            collection.datatype["insert"]["idempotency_header"] = "Idempotency-Key"
        else:
            collection.use_find(field, consistent=True)
    buyer = {"source": "buyer", "target": "buyer", "ref": "contact"}
    deletes = {"mode": "propagate", "approve_over": 10_000}
    workspace.flow(read={"every": "200ms"})
    mapping = workspace.mapping("number", "count", buyer)
    workspace.flow("orders", "shop.order", "crm.order", read={"every": "200ms"}, write=mapping, deletes=deletes)
    for number in range(20):
        shop.contacts.add(email=f"first{number}@example.com", count=0)
    workspace.sync()
    steps_back = []

    def watch(request, proceed):
        collection = crm.orders if request.path.startswith("/orders") else crm.contacts
        stored = collection.records.get(request.path.rpartition("/")[2], {})
        if request.json.get("count", clock[0]) < stored.get("count", 0):
            steps_back.append(request)
        return proceed()

    crm.on("PATCH *", watch)
    crm.on("*", misbehaving(random.Random(seed)))
    processes = [workspace.start("run", service) for service in SERVICES]
    for _ in range(ROUNDS):
        edit_at_random(shop, chance, clock)
        victim = chance.randrange(len(SERVICES))
        processes[victim].kill()
        processes[victim] = workspace.start("run", SERVICES[victim])
        time.sleep(chance.random())
    crm.behave()

    eventually(lambda: as_read(crm) == as_read(shop) and not workspace.held())
    assert workspace.sync() == {}
    assert steps_back == []
    assert all(process.running for process in processes)
