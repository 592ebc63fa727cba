"""One large file from a source to a target, against curl piped into curl."""

import json
import os
import random
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measuring import Cost, measure, started
from stage import API, Row, Stage, Trial

PIPE = 'curl -sS --noproxy "*" "$BENCH_URL/file" | curl -sS --noproxy "*" -H Expect: -X POST -T - "$BENCH_URL/upload"'


def write_workspace(trial: Trial) -> None:
    datatypes = {
        "asset": {"id": "id", "list": {"path": "/assets"}, "file": {"url": "{record.url}"}},
        "upload": {"id": "id", "insert": {"path": "/upload", "body": "{file}"}},
    }
    config = {
        "name": f"bench{random.randrange(2**32)}",
        "systems": {name: {"connector": "./"} for name in ("shop", "store")},
        "flows": {"files": {"from": {"shop.asset": None}, "to": {"store.upload": None}}},
    }
    (trial.folder / "connector.yaml").write_text(json.dumps({"base_url": trial.url, "datatypes": datatypes}))
    (trial.folder / "syncline.yaml").write_text(json.dumps(config))


def move(stage: Stage, command: list[str], size_mb: int) -> Cost:
    """The cost's time is that of the transfer alone, as the API saw it."""
    serve = [API, "files", str(random.randrange(2**32)), str(size_mb)]
    with started(serve, stdout=subprocess.PIPE, text=True) as api, tempfile.TemporaryDirectory() as folder:
        assert api.stdout
        url = api.stdout.readline().strip()
        trial = Trial(url, Path(folder), os.environ | stage.servers | {"BENCH_URL": url})
        write_workspace(trial)
        cost = measure(command, **trial.placement)
        verdict = trial.fetch("/verdict")
    if (verdict["right"], verdict["wrong"]) != (1, 0):
        raise SystemExit(f"the file was due once, but: {verdict}")
    return Cost(cost.cpu_s, verdict["seconds"], cost.peak_mb)


def large_file(stage: Stage) -> Iterator[Row]:
    """a file of 100 MB, and one of 1 GB"""
    for size_mb in (stage.scaled(100), stage.scaled(1000)):
        baseline_s = 0.0
        for engine, command in (("curl | curl", ["sh", "-c", PIPE]), ("syncline", [stage.program, "sync"])):
            costs = [move(stage, command, size_mb) for _ in range(stage.rounds)]
            wall_s = statistics.median(cost.wall_s for cost in costs)
            baseline_s = baseline_s or wall_s
            yield {
                "file_mb": size_mb,
                "engine": engine,
                "mb_a_second": round(size_mb / wall_s),
                "time_ratio": round(wall_s / baseline_s, 2),
                "cpu_s": round(statistics.median(cost.cpu_s for cost in costs), 2),
                "peak_mb": round(max(cost.peak_mb for cost in costs), 1),
            }
