"""The load test of a flow, against the example server `load_target` on loopback."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench.harness import Project, medians, report

SECONDS = 3
CONNECTIONS = 16
# What /slow of the server waits, in milliseconds.
KNOWN = {"p50_ms": 100, "p90_ms": 200, "p95_ms": 200, "p99_ms": 400}


def load(project: Project) -> bool:
    """Requests a second against wrk's, each with one thread, and memory against the duration."""
    with target(project) as url:

        def wrk() -> float:
            options = ["--threads=1", f"--connections={CONNECTIONS}", f"--duration={SECONDS}"]
            printed = subprocess.check_output(["wrk", *options, url], text=True)
            return float(printed.split("Requests/sec:")[1].split()[0])

        def press_for(seconds: int) -> tuple[Any, float]:
            return press(project, url, "/", connections=CONNECTIONS, durationSeconds=seconds)

        ours, peer = medians(5, lambda: press_for(SECONDS)[0]["requests_per_second"], wrk)
        short, long = press_for(SECONDS)[1], press_for(10 * SECONDS)[1]
    speed = f"{ours:,.0f} requests/s, wrk {peer:,.0f}; ratio {ours / peer:.2f} (at least 0.7)"
    memory = f"{short:.1f} MB in {SECONDS} s, {long:.1f} MB in {10 * SECONDS} s (at most 1 MB more)"
    return all(
        [report("load", speed, ours >= 0.7 * peer), report("load", memory, long <= short + 1)]
    )


def latency(project: Project) -> bool:
    """Percentiles against delays that are known, with fixed connections and at a rate."""
    met = []
    with target(project) as url:
        for name, rate in [("50 connections", {}), ("200 a second", {"ratePerSecond": 200})]:
            metrics, _ = press(project, url, "/slow", connections=50, durationSeconds=10, **rate)
            off = max(abs(metrics[key] / known - 1) for key, known in KNOWN.items())
            found = ", ".join(f"{key[:3]} {metrics[key]:.1f} of {ms}" for key, ms in KNOWN.items())
            figures = f"{name}: {found} ms; off by {off:.1%} (at most 5%)"
            met.append(report("latency", figures, off <= 0.05))
    return all(met)


@contextmanager
def target(project: Project) -> Iterator[str]:
    program = project.program.parent / "examples/load_target"
    with subprocess.Popen([program], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def press(project: Project, url: str, path: str, **load: int) -> tuple[Any, float]:
    """The metrics of a load test in which no request may fail, and its peak memory in MB."""
    project.write(
        "flow.json", json.dumps({"kind": "load_test", "steps": [{"path": path}], "load": load})
    )
    command = [str(project.program.parent / "examples/run_flow"), url]
    with (
        (project.root / "flow.json").open() as flow,
        subprocess.Popen(command, stdin=flow, stdout=subprocess.PIPE) as run,
    ):
        time.sleep(load["durationSeconds"] - 0.5)
        status = Path(f"/proc/{run.pid}/status").read_text()
        findings = json.loads(run.communicate()[0])
    assert not findings["issues"], findings["issues"]
    return findings["metrics"], int(status.split("VmHWM:")[1].split()[0]) / 1024
