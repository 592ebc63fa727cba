"""A real Kafka and Redis, borrowed from deploy/local-servers, and ways to look inside them."""

import subprocess
from functools import cached_property

import confluent_kafka as kafka
import redis
from confluent_kafka.admin import AdminClient

from harness.program import PATIENCE_S, ROOT


class Servers:
    def __init__(self, folder):
        self.folder = folder
        self.lender = subprocess.Popen(
            [ROOT / "deploy/local-servers", folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.kafka_properties = {}
        while (line := self.lender.stdout.readline()) != "ready\n":
            assert line, "the local servers did not start"
            server, _, value = line.strip().partition(" ")
            if server == "kafka":
                self.kafka_properties.update([value.split("=", 1)])
            else:
                self.redis_url = value
        self._client = self.kafka_properties | {"log_level": 0}

    def close(self):
        self.lender.communicate(timeout=PATIENCE_S)

    def pid(self, server):
        return int((self.folder / server / "pid").read_text())

    @cached_property
    def redis(self):
        return redis.Redis.from_url(self.redis_url)

    @cached_property
    def admin(self):
        return AdminClient(self._client)

    def topics(self, name):
        """The topics of a workspace, each with its partitions."""
        topics = self.admin.list_topics(timeout=PATIENCE_S).topics
        return {topic: list(about.partitions) for topic, about in topics.items() if topic.startswith(f"{name}.")}

    def messages(self, name, suffix=""):
        """Every message on those topics of a workspace whose names end in `suffix`."""
        unread = {
            (topic, partition)
            for topic, partitions in self.topics(name).items()
            for partition in partitions
            if topic.endswith(suffix)
        }
        consumer = kafka.Consumer(
            self._client
            | {"group.id": "tests", "enable.auto.commit": False, "enable.partition.eof": True, "fetch.wait.max.ms": 5}
        )
        consumer.assign([kafka.TopicPartition(*place, kafka.OFFSET_BEGINNING) for place in unread])
        found = []
        while unread:
            message = consumer.poll(PATIENCE_S)
            assert message is not None, f"could not read to the end of {unread}"
            if not message.error():
                found.append(message)
            elif message.error().code() == kafka.KafkaError._PARTITION_EOF:
                unread.discard((message.topic(), message.partition()))
        consumer.close()
        return found

    def produce(self, topic, pairs, **options):
        producer = kafka.Producer(self._client)
        for key, value in pairs:
            producer.produce(topic, key=key, value=value, **options)
        assert producer.flush(PATIENCE_S) == 0

    def keys(self, name):
        return list(self.redis.scan_iter(f"*{name}*", count=10_000))

    def contents(self, name):
        """All that the servers hold for a workspace, as one text to search."""
        readers = {
            b"string": self.redis.get,
            b"hash": self.redis.hgetall,
            b"set": self.redis.smembers,
            b"list": lambda key: self.redis.lrange(key, 0, -1),
            b"zset": lambda key: self.redis.zrange(key, 0, -1),
            b"stream": self.redis.xrange,
            b"none": lambda _expired: None,
        }
        in_redis = [(key, readers[self.redis.type(key)](key)) for key in self.keys(name)]
        return repr((in_redis, [(each.key(), each.value(), each.headers()) for each in self.messages(name)]))

    def erase_redis(self, name):
        if keys := self.keys(name):
            self.redis.unlink(*keys)

    def erase_kafka(self, name):
        if topics := list(self.topics(name)):
            for deletion in self.admin.delete_topics(topics).values():
                deletion.result()
