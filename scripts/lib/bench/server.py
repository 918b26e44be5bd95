"""The team server under wrk on loopback, with its log going to a file."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.harness import Project, medians, report

SECONDS = 3
CONNECTIONS = 16


@dataclass
class Server:
    project: Project
    database: str
    url: str
    token: str
    pid: int

    def rate(self, path: str, body: object = None) -> float:
        """Requests a second, all of which must succeed."""
        command = ["wrk", "--threads=1", f"--connections={CONNECTIONS}", f"--duration={SECONDS}"]
        if body is not None:
            script = self.project.root / "request.lua"
            script.write_text(f'wrk.method = "POST"\nwrk.body = [==[{json.dumps(body)}]==]\n')
            command += [f"--script={script}", f"--header=Authorization: Bearer {self.token}"]
        printed = output(self.project.env, *command, self.url + path)
        if "Non-2xx" in printed or "Socket errors" in printed:
            sys.exit(printed)
        return float(printed.split("Requests/sec:")[1].split()[0])


def output(env: dict[str, str], *command: str | Path) -> str:
    return subprocess.run(command, check=True, env=env, capture_output=True, text=True).stdout


@contextmanager
def serving(project: Project, engine: str = "SQLite") -> Iterator[Server]:
    """A server with one workspace, whose TC-0001 is checked by hand."""
    env, database = project.env, str(project.root.parent / "home/greenproof.db")
    if engine == "PostgreSQL":
        database = env["GREENPROOF_DATABASE_URL"] = os.environ["GREENPROOF_TEST_POSTGRES"]
        output(env, "psql", database, "-c", "ALTER SYSTEM SET fsync = on")
        output(env, "psql", database, "-c", "SELECT pg_reload_conf()")

    def run(*args: str) -> str:
        return output(env, project.program, *args).strip()

    workspace = run("admin", "workspace", "create", "Bench")
    token = run("admin", "token", "create", "--workspace", workspace, "--role", "agent")
    log = project.root.parent / "serve.log"
    command = [str(project.program), "serve", "--listen", "127.0.0.1:0"]
    with log.open("w") as file, subprocess.Popen(command, env=env, stderr=file) as process:
        try:
            while not (found := re.search(r"(http://\S+)\n", log.read_text())):
                if process.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.05)
            steps = [{"action": "Pay by card", "expected": "The order is placed"}] * 3
            cases = {"cases": [{"title": "Paying", "execution": "manual", "steps": steps}]}
            run("--url", found[1], "--token", token, "call", "case.create_batch", json.dumps(cases))
            yield Server(project, database, found[1], token, process.pid)
        finally:
            process.terminate()


def read(project: Project) -> bool:
    def on(engine: str) -> bool:
        with serving(project, engine) as server:
            ours, peer = medians(
                5,
                lambda: server.rate("/api/v1/call/case.get", {"id": "TC-1"}),
                lambda: server.rate("/healthz"),
            )
        figures = f"{ours:,.0f} a second; /healthz {peer:,.0f}; ratio {ours / peer:.3f}"
        return report("read", f"{engine}: {figures} (at least 0.1)", ours >= peer / 10)

    met = [on("SQLite"), on("PostgreSQL")]
    return all(met)


def record(project: Project) -> bool:
    bare = project.program.parent / "examples/bare_transactions"
    result = {"results": [{"case": "TC-1", "status": "passed"}]}

    def on(engine: str) -> bool:
        with serving(project, engine) as server:
            ours, peer = medians(
                5,
                lambda: server.rate("/api/v1/call/run.record", result),
                lambda: float(output(project.env, bare, server.database, str(SECONDS))),
            )
        figures = f"{ours:,.0f} a second; bare transactions {peer:,.0f}; ratio {ours / peer:.2f}"
        return report("record", f"{engine}: {figures} (at least 0.33)", ours >= peer / 3)

    met = [on("SQLite"), on("PostgreSQL")]
    return all(met)


def idle(project: Project) -> bool:
    with serving(project) as server:
        time.sleep(3)
        status = Path(f"/proc/{server.pid}/status").read_text()
    resident = int(status.split("VmRSS:")[1].split()[0]) / 1024
    return report("idle", f"{resident:.1f} MiB (under 30)", resident < 30)
