"""`status` in a clone with much that git does not track."""

import os

from bench.harness import Project, medians, report
from bench.tracing import start_story


def status(project: Project) -> bool:
    """With one untracked file of 500 MB, and then with 50,000 small ones in its place."""
    start_story(project)
    large = project.root / "dump.bin"
    with large.open("wb") as file:
        for _ in range(500):
            file.write(os.urandom(1_000_000))
    with_large = measure(project, "500 MB")
    large.unlink()
    for number in range(50_000):
        project.write(f"scraped/{number // 500}/{number}.txt", f"page {number}\n")
    return measure(project, "50,000 files") and with_large


def measure(project: Project, name: str) -> bool:
    def objects() -> set[str]:
        return {str(path) for path in (project.root / ".git/objects").rglob("*")}

    before = objects()
    first_peak = project.peak_mib(project.program, "status")
    ours, peer = medians(
        9, lambda: project.greenproof("status"), lambda: project.run("git", "status")
    )
    peak = max(first_peak, project.peak_mib(project.program, "status"))
    added = len(objects() - before)
    figures = (
        f"{name}: {ours * 1000:.0f} ms, {peak:.0f} MiB, {added} new in .git; "
        f"git status {peer * 1000:.0f} ms (at most 3 times that and 300 ms, and 100 MiB)"
    )
    return report("status", figures, ours <= 3 * peer + 0.3 and peak < 100 and not added)
