"""A run of a generated spec, against Playwright alone on the downloaded spec."""

import json
import os
import pty
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from bench.harness import Project, medians, report

PAGE = """<!doctype html><title>Shop</title><link rel="icon" href="data:,"><label>Name <input></label>
<button onclick="this.after('Hello, ' + document.querySelector('input').value)">Greet</button>"""
FEATURE = """Feature: Greeting
  Scenario Outline: A visitor is greeted
    When I fill "Name" with "<name>"
    And I click "Greet"
    Then I should see "Hello, <name>"
    Examples:
      | name |
""" + "".join(f"      | Guest {n} |\n" for n in range(5))
MODULES = Path(__file__).parents[3] / "crates/web/node_modules"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def run(project: Project) -> bool:
    """Five scenarios in a local workspace, from the command to its exit."""
    project.write("site/index.html", PAGE)
    project.write("greeting.feature", FEATURE)
    handler = partial(Quiet, directory=str(project.root / "site"))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        url, specs = f"http://127.0.0.1:{site.server_port}", project.root.parent / "specs"
        project.greenproof("init", "--no-agents", "--no-hooks")
        as_person(project, "call", "project.update", json.dumps({"siteUrl": url}))
        project.greenproof("browser", "features", "create", "greeting.feature")
        project.greenproof("browser", "generate", "1", "--watch")
        project.greenproof("browser", "files", "download", specs)
        (specs / "node_modules").symlink_to(MODULES)

        settings = [f"BASE_URL={url}", f"CHROMIUM={shutil.which('chromium')}"]
        ours, peer = medians(
            7,
            partial(project.greenproof, "browser", "run", "1", "--wait"),
            partial(project.run, "env", "-C", specs, *settings, "npx", "playwright", "test"),
        )
        site.shutdown()
    figures = f"{ours:.2f} s; npx playwright test {peer:.2f} s; ratio {ours / peer:.2f}"
    return report("browser", f"{figures} (at most 1.2)", ours <= 1.2 * peer)


def as_person(project: Project, *args: str) -> None:
    """That takes a terminal."""
    ends = pty.openpty()
    command = [str(project.program), *args]
    subprocess.run(
        command, check=True, cwd=project.root, env=project.env, stdin=ends[1], capture_output=True
    )
    for end in ends:
        os.close(end)
