"""Cases: importing them from CSV, and searching them."""

import json
from functools import partial
from itertools import count
from pathlib import Path

from bench.harness import Project, medians, report
from bench.loop import large_report
from bench.served import served

THINGS = ["voucher", "card", "address", "invoice", "parcel", "account", "basket"]
DEEDS = ["refund", "change", "show", "refuse", "store"]
QUERIES = ["voucher", "voucher refund", "vouch", "r4242z", "nowhere"]


def sheet(project: Project, cases: int) -> Path:
    """Each case has a precondition, two steps, a folder, a priority and a tag."""
    lines = ["ID,Section,Title,Preconditions,Steps,Expected Result,Priority,Tags"]
    for n in range(cases):
        thing, deed = THINGS[n % 7], DEEDS[n % 5]
        lines.append(
            f"C{n},Area {n % 10}/Part {n // 100},The shop can {deed} {thing} r{n}z,Signed in,"
            f'"1. Open the {thing}\n2. Choose {deed}","1. It is there\n2. It is done",High,smoke'
        )
    file = project.root.parent / "cases.csv"
    file.write_text("\n".join(lines))
    return file


def import_cases(project: Project) -> bool:
    """10,000 cases from CSV against a report of 100,000, each into a new workspace."""
    cases, results, numbers = sheet(project, 10_000), large_report(project), count()

    def into_new_workspace(kind: str, file: Path) -> float:
        fresh = Project(project.program, project.root.parent / str(next(numbers)) / "project")
        fresh.root.mkdir(parents=True)
        fresh.run("git", "init")
        fresh.greenproof("init", "--no-agents", "--no-hooks")
        return fresh.greenproof(kind, "import", file)

    ours, peer = medians(
        7,
        partial(into_new_workspace, "cases", cases),
        partial(into_new_workspace, "results", results),
    )
    figures = f"{ours:.2f} s; the report {peer:.2f} s; ratio {ours / peer:.2f} (at most 2)"
    return report("cases", figures, ours <= 2 * peer)


def search(project: Project) -> bool:
    """case.search over 100,000 cases, against 10,000."""
    with served(project, "small") as small, served(project, "large") as large:
        for site, cases in [(small, 10_000), (large, 100_000)]:
            site.project.greenproof("cases", "import", sheet(project, cases))
        met = []
        for query in QUERIES:
            asks = (partial(site.time, "case.search", query=query) for site in (small, large))
            tenth, whole = medians(50, *asks)
            figures = (
                f"{json.dumps(query):18}{whole * 1000:.2f} ms, a tenth {tenth * 1000:.2f} ms; "
                f"ratio {whole / tenth:.2f} (at most 2)"
            )
            met.append(report("search", figures, whole <= 2 * tenth))
        return all(met)
