"""The web app's pages, in a large workspace and in one a tenth its size. Each has its own server."""

import http.client
import json
import re
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from bench.harness import Project, medians, report

CASES = 100_000
CASES_A_STORY = 10
# Half of the results are in five runs of every case, and half in runs of this many.
SMALL_RUN = 100
EMAIL, PASSWORD = "bench@example.com", "not a secret"

# Run 1 has a result for every case. US-0001 has results in every run.
PAGES = """
    / /reviews /reviews/1 /stories /stories?verdict=fail /stories/US-0001 /features /features/F-0001
    /cases /cases?q=voucher /cases?q=voucher+refund /cases?q=nowhere /cases?tag=smoke
    /cases?folder=Area+1 /cases?execution=manual /cases/TC-0001 /cases/TC-0001?view=results
    /cases/TC-0001?view=versions /cases/TC-0001/edit /runs /runs?show=failing /runs?show=by_hand
    /runs/flaky /runs/new /runs/1 /runs/1?view=all /runs/1/results/50 /defects /defects/D-0001
    /releases /releases/new /releases/R-0001 /releases/R-0001/matrix /sessions /activity
    /activity?session=run_1 /settings /settings/members /settings/tokens /settings/tools
    /plans /plans/TP-0001 /cases/check /runs/compare /coverage /explorations /knowledge
    /product /product/metrics /product/investment
"""


@dataclass
class Site:
    """A served workspace, to which CI writes and which its owner reads."""

    project: Project
    connection: http.client.HTTPConnection
    space: str
    headers: dict[str, str]
    cookie: str = ""
    weights: dict[str, int] = field(default_factory=dict)

    def ask(self, path: str, headers: dict[str, str], body: object = None) -> tuple[bytes, str]:
        """Gives the answer, and the cookie that it sets."""
        method, text = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        self.connection.request(method, path, text, headers | {"Content-Type": "application/json"})
        response = self.connection.getresponse()
        answer = response.read()
        assert response.status == 200, f"{path}: {response.status} {answer[:2000]!r}"
        return answer, response.getheader("Set-Cookie", "").split(";")[0]

    def call(self, operation: str, **arguments: object) -> Any:
        return json.loads(self.ask(f"/api/v1/call/{operation}", self.headers, arguments)[0])

    def time(self, operation: str, **arguments: object) -> float:
        started = time.perf_counter()
        self.call(operation, **arguments)
        return time.perf_counter() - started

    def load(self, page: str) -> float:
        started = time.perf_counter()
        answer, _ = self.ask(f"/w/{self.space}{page}".rstrip("/"), {"Cookie": self.cookie})
        self.weights[page] = len(answer)
        return time.perf_counter() - started


def pages(project: Project) -> bool:
    """With 100,000 cases and a million results, against a tenth of that."""
    with served(project, "small") as small, served(project, "large") as large:
        fill(small, CASES // 10)
        fill(large, CASES)
        # A first visit also fetches these.
        shell = large.ask("/sign-in", {})[0].decode()
        assets = weight_of_assets(large, re.findall(r'"(/assets/[^"]+)"', shell))
        met = []
        for page in PAGES.split():
            tenth, whole = medians(15, partial(small.load, page), partial(large.load, page))
            weight = (large.weights[page] + assets) / 1000
            figures = (
                f"{page:30}{whole * 1000:7.1f} ms, a tenth {tenth * 1000:7.1f} ms; "
                f"ratio {whole / tenth:.2f}; {weight:3.0f} KB (at most 2, and 200 KB)"
            )
            met.append(report("pages", figures, whole <= 2 * tenth and weight < 200))
        return all(met)


def weight_of_assets(site: Site, paths: Iterable[str]) -> int:
    weight = 0
    for path in set(paths):
        text = site.ask(path, {})[0]
        imported = re.findall(r'^import "\./(.+)";', text.decode(), re.MULTILINE)
        folder = path.rpartition("/")[0]
        weight += len(text) + weight_of_assets(site, (f"{folder}/{name}" for name in imported))
    return weight


@contextmanager
def served(outer: Project, name: str) -> Iterator[Site]:
    project = Project(outer.program, outer.root.parent / name / "project")
    project.write("shop.py", "")
    project.run("git", "init", "--initial-branch=main")
    project.commit()

    def output(*command: str) -> str:
        return subprocess.check_output(
            command, cwd=project.root, env=project.env, input=PASSWORD, text=True
        ).strip()

    admin = partial(output, str(project.program), "--json", "admin")
    space = json.loads(admin("workspace", "create", name))["spaceId"]
    admin("user", "add", EMAIL, "--workspace", space, "--role", "owner", "--password-stdin")
    token = json.loads(admin("token", "create", "--workspace", space, "--role", "ci"))["token"]
    headers = {
        "Authorization": f"Bearer {token}",
        "X-Greenproof-Branch": "main",
        "X-Greenproof-Tree": output("git", "rev-parse", "HEAD^{tree}"),
    }
    project.write(".git/info/exclude", ".env.greenproof\n")
    project.write(".env.greenproof", f"GREENPROOF_TOKEN={token}\n")

    command = [str(project.program), "serve", "--listen", "127.0.0.1:0"]
    env = project.env | {"GREENPROOF_LOG": "error"}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            address = server.stderr.readline().split("http://")[1].strip()
            site = Site(project, http.client.HTTPConnection(address), space, headers)
            _, site.cookie = site.ask("/api/v1/session", {}, {"email": EMAIL, "password": PASSWORD})
            yield site
        finally:
            server.terminate()


def fill(site: Site, cases: int) -> None:
    """Everything grows with `cases`, but for the size of one story and of one release."""
    stories = cases // CASES_A_STORY
    for n in range(1, stories // 50 + 1):
        site.call("feature.create", title=f"Feature {n}")
    for n in range(1, stories + 1):
        site.headers["X-Greenproof-Run"] = f"run_{(n + 9) // 10}"
        story = {"description": "A shopper needs it.", "feature": f"F-{(n + 49) // 50}"}
        site.call("userstory.create", title=f"Story {n}", **story)
        written = [case(n * CASES_A_STORY + k) for k in range(CASES_A_STORY)]
        folder = f"Area {n % 10}/Part {n // 100}"
        site.call("case.create_batch", story=f"US-{n}", folder=folder, cases=written)

    file = site.project.root.parent / "report.xml"
    for run in range(5):
        file.write_text(junit(range(1, cases + 1), run))
        site.project.greenproof("results", "import", file)
    for run in range(5 * cases // SMALL_RUN):
        first = run * SMALL_RUN % (cases - SMALL_RUN) + CASES_A_STORY + 1
        ids = [*range(1, CASES_A_STORY + 1), *range(first, first + SMALL_RUN - CASES_A_STORY)]
        # Each is of other code, as when CI runs on every push.
        site.headers["X-Greenproof-Tree"] = f"{run + 1:040x}"
        site.call("run.import", report=junit(ids, run))

    for n in range(1, stories // 20 + 1):
        site.call("review.ask", story=f"US-{n}", question="Which of the two is meant?")
        site.call("defect.create", title=f"Defect {n}", severity="medium", cases=[f"TC-{n}"])
        members = [f"US-{n * 20 - k}" for k in range(20)]
        site.call("release.create", name=f"1.{n}", stories=members)
        site.call("plan.create", name=f"Plan {n}", story=f"US-{n}")
    site.call("regression.set_baseline")


def case(n: int) -> dict[str, object]:
    thing = ["voucher", "card", "address", "invoice", "parcel", "account", "basket"][n % 7]
    deed = ["refund", "change", "show", "refuse", "store"][n % 5]
    return {
        "title": f"The shop can {deed} {thing} number {n}",
        "steps": [{"action": f"Open the {thing}", "expected": "It is there"}],
        "tags": ["smoke"] if n % 20 == 0 else [],
    }


def junit(cases: Iterable[int], run: int) -> str:
    """One test in fifty fails, and one in a thousand fails only in every other run."""
    failure = '<failure message="assert 1 == 2">Traceback, and what led to it</failure>'
    lines = (
        f'<testcase classname="tests.module_{n // 100}" name="test_tc_{n}">'
        f"{failure * (n % 50 == 0 or (n % 1000 == 1 and run % 2 == 1))}</testcase>"
        for n in cases
    )
    return f'<testsuite name="unit">{"".join(lines)}</testsuite>'
