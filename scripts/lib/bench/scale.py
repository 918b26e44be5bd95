"""A workspace of 100,000 cases, a million results and 10,000 commits, against a tenth of that."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from bench.harness import Project, medians, report
from bench.served import Site, served
from bench.workspace import fill

CASES = 100_000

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
LISTS = """
    feature.list userstory.list case.search folder.list run.list defect.list plan.list release.list
    review.list commit.list activity.list activity.sessions coverage.gaps regression.flaky media.list
    case.validate metric.list exploration.list flow.list list_features list_files
"""
READS: list[tuple[str, dict[str, object]]] = [
    *((operation, {}) for operation in LISTS.split()),
    ("case.results", {"id": "TC-1"}),
    ("case.history", {"id": "TC-1"}),
    ("run.get", {"id": 1}),
    ("plan.get", {"id": "TP-1"}),
    ("exploration.get", {"id": 1}),
    ("flow.history", {"id": "FL-1"}),
    ("pdlc.verify", {"story": "US-1"}),
]


def scale(project: Project) -> bool:
    met: list[bool] = []
    for engine in ["SQLite", "PostgreSQL"]:
        with served(project, "small", engine) as small, served(project, "large", engine) as large:
            fill(small, CASES // 10)
            fill(large, CASES)
            for database in filter(None, [small.project.database, large.project.database]):
                # As autovacuum would within a minute.
                project.run("psql", database, "-c", "ANALYZE")
            met.extend([*reads(engine, small, large), *pages(engine, small, large)])
    return all(met)


def compared(what: str, tenth: float, whole: float) -> str:
    return f"{what:42}{whole * 1000:7.1f} ms, a tenth {tenth * 1000:7.1f} ms; ratio {whole / tenth:.2f}"


def reads(engine: str, *sites: Site) -> Iterator[bool]:
    asks = {name: [partial(site.time, name, **given) for site in sites] for name, given in READS}
    asks["release.gate"] = [
        partial(site.time, "release.gate", release="R-1", commit=site.head) for site in sites
    ]
    for name, both in asks.items():
        tenth, whole = medians(15, *both)
        figures = compared(f"{engine} {name}", tenth, whole)
        yield report("scale", f"{figures} (at most 2)", whole <= 2 * tenth)
    tenth, whole = medians(3, *(partial(site.time, "case.export", format="csv") for site in sites))
    # Ten times the cases, and a quarter for noise.
    figures = compared(f"{engine} case.export", tenth, whole)
    yield report("scale", f"{figures} (at most 12.5)", whole <= 12.5 * tenth)


def pages(engine: str, small: Site, large: Site) -> Iterator[bool]:
    # A first visit also fetches these.
    shell = large.ask("/sign-in", {})[0].decode()
    assets = weight_of_assets(large, re.findall(r'"(/assets/[^"]+)"', shell))
    for page in PAGES.split():
        tenth, whole = medians(15, partial(small.load, page), partial(large.load, page))
        weight = (large.weights[page] + assets) / 1000
        figures = f"{compared(f'{engine} {page}', tenth, whole)}; {weight:3.0f} KB"
        yield report(
            "scale", f"{figures} (at most 2, and 200 KB)", whole <= 2 * tenth and weight < 200
        )


def weight_of_assets(site: Site, paths: Iterable[str]) -> int:
    weight = 0
    for path in set(paths):
        text = site.ask(path, {})[0]
        imported = re.findall(r'^import "\./(.+)";', text.decode(), re.MULTILINE)
        folder = path.rpartition("/")[0]
        weight += len(text) + weight_of_assets(site, (f"{folder}/{name}" for name in imported))
    return weight
