"""What `map` costs for other forms of mapping and input, and for payloads of your own."""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from stage import API, HERE, Row, Stage, require_all_right

SEED = "1"


def least_cost(stage: Stage, mapping: Path, records: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes of the best of several short runs. The output is left in out.jsonl."""
    costs = []
    for _ in range(3 * stage.rounds):
        peak = stage.folder / "peak"
        command = ["/usr/bin/time", "-f", "%M", "-o", str(peak), stage.program, "map", str(mapping), str(records)]
        with (stage.folder / "out.jsonl").open("wb") as out:
            process = subprocess.Popen(command, stdout=out)
            _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            raise SystemExit(f"{mapping} failed on {records}")
        costs.append((usage.ru_utime + usage.ru_stime, int(peak.read_text()) / 1000))
    return min(costs)


def timed(stage: Stage, mapping: Path, records: Path, count: int) -> Row:
    start_s, _ = least_cost(stage, mapping, Path(os.devnull))
    cpu_s, peak_mb = least_cost(stage, mapping, records)
    cpu_us = (cpu_s - start_s) / count * 1e6
    return {"start_ms": round(start_s * 1e3, 1), "cpu_us": round(cpu_us, 1), "peak_mb": round(peak_mb)}


def forms(stage: Stage) -> Iterator[Row]:
    """100,000 orders, by rules and by a script, from JSON Lines and from one array"""
    count = stage.scaled(100_000)
    lines, array = stage.folder / "orders.jsonl", stage.folder / "orders.json"
    lines.write_bytes(subprocess.check_output([API, "orders", SEED, str(count)]))
    array.write_bytes(b"[" + lines.read_bytes().rstrip().replace(b"\n", b",") + b"]")
    for mapping, records in (("sale.yaml", lines), ("sale.yaml", array), ("sale.lua", lines)):
        figures = timed(stage, HERE / "workspace" / mapping, records, count)
        output = (stage.folder / "out.jsonl").read_bytes()
        require_all_right(json.loads(subprocess.check_output([API, "judge", SEED, str(count)], input=output)), count)
        yield {"mapping": mapping, "input": records.name, **figures}


def leaf_paths(value: object, path: str = "", iterator: int = 0) -> Iterator[str]:
    if isinstance(value, dict):
        for key, child in value.items():
            yield from leaf_paths(child, f"{path}[{json.dumps(key, ensure_ascii=False)}]", iterator)
    elif isinstance(value, list):
        for child in value:
            yield from leaf_paths(child, f"{path}[${iterator}]", iterator + 1)
    elif value is not None:
        yield path


def payloads(stage: Stage) -> Iterator[Row]:
    """each JSON object in the folder $BENCH_PAYLOADS, with a rule for every field"""
    folder = os.environ.get("BENCH_PAYLOADS")
    for file in sorted(Path(folder).rglob("*.json")) if folder else []:
        record = json.loads(file.read_bytes())
        if not isinstance(record, dict):
            continue
        line = json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
        count = stage.scaled(50_000_000 // len(line))
        rules = [{"source": path, "target": path} for path in dict.fromkeys(leaf_paths(record))]
        mapping, records = stage.folder / "rules.json", stage.folder / "records.jsonl"
        mapping.write_text(json.dumps({"mappings": rules}))
        records.write_bytes(line * count)
        yield {"payload": file.name, "bytes": len(line), "rules": len(rules), **timed(stage, mapping, records, count)}
