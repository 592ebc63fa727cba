"""What every workload runs on: the built peers, a Kafka and a Redis, and an API that judges what it is sent."""

import contextlib
import json
import os
import random
import shutil
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measuring import await_port, free_port, started

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "syncline/bench"
API = str(CACHE / "api/api")
CLASS_PATH = f"{CACHE}/peers/java/classes:{CACHE}/peers/java/libs/*"
JAVA = ["java", "-XX:+UseSerialGC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-cp", CLASS_PATH]
PAGE_SIZE = 250
BUILDS = {
    "api": "go build -o api .",
    "peers/java": "mvn -q -B dependency:copy-dependencies -DoutputDirectory=libs"
    " && javac -encoding UTF-8 -cp 'libs/*' -d classes *.java",
    "peers/benthos": "go mod init peer && go get github.com/redpanda-data/benthos/v4/public/service@v4.60.0"
    " && go build -mod=mod -o benthos .",
}

Row = dict[str, object]


def build(part: str) -> None:
    source, target = HERE / part, CACHE / part
    stamp = target / "built"
    text = b"".join(file.read_bytes() for file in sorted(source.iterdir()))
    if stamp.exists() and stamp.read_bytes() == text:
        return
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target)
    subprocess.run(BUILDS[part], shell=True, cwd=target, check=True, stdout=2)
    stamp.write_bytes(text)


@contextlib.contextmanager
def kafka(folder: Path, port: int) -> Iterator[int]:
    """A broker without a password, unlike that of deploy/local-servers, since the peers share it."""
    controller = free_port()
    settings = folder / "server.properties"
    settings.write_text(f"""
        process.roles=broker,controller
        node.id=1
        controller.quorum.voters=1@127.0.0.1:{controller}
        listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}
        controller.listener.names=CONTROLLER
        log.dirs={folder}/kafka
        offsets.topic.replication.factor=1
        offsets.topic.num.partitions=1
        transaction.state.log.replication.factor=1
        transaction.state.log.min.isr=1
        group.initial.rebalance.delay.ms=0
        auto.create.topics.enable=false
    """)
    formatter = [*JAVA, "kafka.tools.StorageTool", "format", "-t", "c3luY2xpbmUtYmVuY2gtMQ", "-c", str(settings)]
    subprocess.run(formatter, check=True, stdout=subprocess.DEVNULL)
    with started([*JAVA, "-Xmx512m", "kafka.Kafka", str(settings)]) as broker:
        await_port(broker, port)
        yield broker.pid


@contextlib.contextmanager
def redis(folder: Path, port: int) -> Iterator[int]:
    options = ["--bind", "127.0.0.1", "--port", str(port), "--dir", str(folder), "--save", "", "--appendonly", "yes"]
    with started(["redis-server", *options], stdout=subprocess.DEVNULL) as store:
        await_port(store, port)
        yield store.pid


def require_all_right(verdict: object, count: int) -> None:
    if verdict != {"right": count, "wrong": 0, "twice": 0}:
        raise SystemExit(f"{count} right records were due, but: {verdict}")


@dataclass
class Trial:
    """One run's API, and the folder and environment of the engine that talks to it."""

    url: str
    folder: Path
    environment: dict[str, str]

    def fetch(self, path: str) -> Any:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.url + path) as reply:
            return json.load(reply)

    def configure(self, flows: object, **overrides: Row) -> None:
        """Rewrite the workspace to hold these flows, with overrides by system."""
        systems = {
            name: {"connector": f"./{name}", "settings": {"url": self.url}, "override": overrides.get(name, {})}
            for name in ("shop", "erp")
        }
        config = {"name": "${BENCH_NAME}", "systems": systems, "flows": flows}
        (self.folder / "syncline.yaml").write_text(json.dumps(config))

    @property
    def placement(self) -> dict[str, Any]:
        return {"cwd": self.folder, "env": self.environment, "stdout": subprocess.DEVNULL}


@dataclass
class Stage:
    program: str
    scale: float
    rounds: int
    engines: list[str]  # empty for all
    folder: Path
    kafka_port: int
    redis_port: int
    server_pids: list[int]

    @property
    def servers(self) -> dict[str, str]:
        return {
            "SYNCLINE_KAFKA": f"127.0.0.1:{self.kafka_port}",
            "SYNCLINE_REDIS": f"redis://127.0.0.1:{self.redis_port}",
        }

    def scaled(self, count: int) -> int:
        return max(int(count * self.scale), 4)

    @contextlib.contextmanager
    def trial(self, count: int, files: str = "workspace", latency_ms: int = 0, customers: int = 0) -> Iterator[Trial]:
        """Serve `count` new orders. Afterwards each must have arrived once, rightly mapped."""
        name = f"bench{random.randrange(2**32)}"
        serve = [API, "serve", str(random.randrange(2**32)), str(count), str(latency_ms), str(customers)]
        with started(serve, stdout=subprocess.PIPE, text=True) as api:
            assert api.stdout
            url = api.stdout.readline().strip()
            variables = self.servers | {
                "BENCH_URL": url,
                "BENCH_NAME": name,
                "BENCH_PAGES": str(-(-count // PAGE_SIZE)),
            }
            trial = Trial(url, shutil.copytree(HERE / files, self.folder / name), os.environ | variables)
            yield trial
            require_all_right(trial.fetch("/verdict"), count)


@contextlib.contextmanager
def fresh_stage(program: str, scale: float, rounds: int, engines: list[str]) -> Iterator[Stage]:
    build("api")
    build("peers/java")  # which brings Kafka
    with tempfile.TemporaryDirectory() as scratch:
        folder, kafka_port, redis_port = Path(scratch), free_port(), free_port()
        with redis(folder, redis_port) as store, kafka(folder, kafka_port) as broker:
            yield Stage(program, scale, rounds, engines, folder, kafka_port, redis_port, [broker, store])
