"""The topics, as another program sees them."""

import io
import json
import random

import fastavro
from confluent_kafka.admin import ConfigResource

from harness.program import ROOT


def decode(message):
    schema = json.loads((ROOT / "schemas/envelope.avsc").read_text())
    stream = io.BytesIO(message.value())
    assert stream.read(5)[0] == 0, "not in the Confluent framing"
    envelope = fastavro.schemaless_reader(stream, schema)
    assert stream.read() == b""
    return envelope


def test_messages_are_avro_envelopes_keyed_by_record(workspace, shop, crm, servers):
    workspace.flow(write=workspace.mapping("name"))
    ada = shop.contacts.add(name="Ada", city="Oslo")
    workspace.sync()
    workspace.sync()

    (collected,) = servers.messages(workspace.name, ".shop.contact.collect")
    (shared,) = servers.messages(workspace.name, ".crm.contact.share")
    assert collected.key().decode() == ada["id"]
    assert json.loads(decode(collected)["record"]) == ada
    assert json.loads(decode(shared)["record"]) == {"name": "Ada"}


def test_topics_are_compacted(workspace, shop, crm, servers):
    workspace.flow()
    workspace.sync()
    topics = [ConfigResource("topic", topic) for topic in servers.topics(workspace.name)]
    policies = {each.result()["cleanup.policy"].value for each in servers.admin.describe_configs(topics).values()}
    assert policies == {"compact"}


def test_corrupt_messages_stop_nothing(workspace, shop, crm, servers):
    workspace.flow()
    (ada,) = shop.contacts.fill(1)
    workspace.sync()
    chance = random.Random(1)
    for topic in servers.topics(workspace.name):
        for sound in [message.value() for message in servers.messages(workspace.name, topic) if message.value()][:1]:
            broken = [sound[:size] for size in range(0, len(sound), 3)]
            broken += [sound[:5] + chance.randbytes(size) for size in range(40)]
            broken += [sound[:5] + b"\xfe" * 9 + b"\x01", sound + b"more", b'{"id": 1}', None]
            servers.produce(topic, [(f"corrupt-{index}", value) for index, value in enumerate(broken)])
    shop.contacts.edit(ada, city="Bergen")

    result = workspace.run("sync", status=None)

    assert result.status in (0, 1)
    assert f"{workspace.name}.shop.contact.collect" in result.stderr + workspace.run("held").stdout
    assert crm.contacts.values("city") == ["Bergen"]
