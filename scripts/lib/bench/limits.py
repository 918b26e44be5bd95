"""Input that is past a stated limit: how soon it is refused, and in how much memory."""

import json
import os
import subprocess
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Project, report
from bench.server import serving

MIB = 1 << 20


def limits(project: Project) -> bool:
    project.greenproof("init", "--no-agents", "--no-hooks")
    met = [refused(project, what, args, stdin) for what, args, stdin in inputs(project.root.parent)]
    return all([*met, *refused_by_server(project)])


def written(file: Path, head: str, piece: str = "", times: int = 0, tail: str = "") -> Path:
    """In pieces, since a child's peak memory starts at that of this process."""
    with file.open("w") as text:
        text.write(head)
        for done in range(0, times, 1000):
            text.write(piece * min(1000, times - done))
        text.write(tail)
    return file


def sparse(file: Path, head: str, size: int) -> Path:
    os.truncate(written(file, head), size)
    return file


def zip_bomb(file: Path) -> Path:
    """A workbook of 1 MB whose sheet unpacks to a gigabyte."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
        with archive.open("xl/worksheets/sheet1.xml", "w") as sheet:
            for _ in range(1024):
                sheet.write(b" " * MIB)
    return file


def inputs(folder: Path) -> Iterator[tuple[str, list[str | Path], Path]]:
    none, file = Path(os.devnull), folder / "input"
    results: list[str | Path] = ["results", "import", file]
    cases: list[str | Path] = ["cases", "import", file]
    sparse(file, "<testsuite>", 257 * MIB)
    yield "a report of 257 MiB", results, none
    yield "cases of 257 MiB", cases, none
    yield "an endless report on standard input", ["results", "import", "-"], Path("/dev/zero")
    written(file, "", "<testsuite>", 100_000)
    yield "XML 100,000 deep", results, none
    written(file, '{"results":', "[", 100_000)
    yield "JSON 100,000 deep", ["call", "run.record", "-"], file
    zip_bomb(file)
    yield "a zip bomb as xlsx", cases, none
    written(file, "Title", ",x", 100_000, "\nPay\n")
    yield "100,000 columns", cases, none
    written(file, "Title\n", "Pay\n", 1_000_001)
    yield "1,000,001 cases", cases, none
    row = f"Pay,{'Open the cart and pay. ' * 8}"
    written(file, "Title,Preconditions\n", f"{row}\n", 1_000_001)
    yield "1,000,001 cases in 189 MB", cases, none
    written(file, "Title,Preconditions\r\n", f"{row}\r\n", 1_000_001)
    yield "the same with CRLF", cases, none
    written(file, "<testcases>", "<a/>", 5_000_001, "</testcases>")
    yield "5,000,001 elements", cases, none
    written(file, '{"cases": [', '{"title": "Pay"},', 1_000_000, '{"title": "Pay"}]}')
    yield "1,000,001 cases in JSON", cases, none
    yield "17 MB of arguments", ["call", "case.create_batch", "-"], file
    written(file, "<testcases>", '<testcase name="Pay"/>', 1_000_001, "</testcases>")
    yield "1,000,001 cases in XML", cases, none
    written(file, "Feature: a\n", "Scenario: b\nGiven c\n", 1_000_001)
    yield "1,000,001 scenarios", cases, none
    written(file, "Title\n", "x" * 100, 200_000)
    yield "a title of 20 MB", cases, none
    written(file, "Title\n", "x" * 100, 2_000_000)
    yield "a title of 200 MB", cases, none
    outline = f"Feature: a\nScenario: b\nGiven {'x' * 50_000}\nExamples:\n"
    written(file, outline, "|n|\n", 50_000)
    yield "an outline that expands to 2.5 GB", cases, none
    written(file, json.dumps({"cases": [{"title": "Pay"}] * 1001}))
    yield "a batch of 1,001", ["call", "case.create_batch", "-"], file
    written(file, '{"path": "Features/a.txt", "content": "', "x", 300_000, '"}')
    yield "a project file of 300 KB", ["call", "write_file", "-"], file


def refused(project: Project, what: str, args: list[str | Path], stdin: Path) -> bool:
    started = time.perf_counter()
    ended = project.watch(project.program, "--json", *args, stdin=stdin)
    assert ended.code == 2, f"{what}: {ended.output[:500]!r}"
    code = json.loads(ended.output)["error"]
    return judge(what, code, time.perf_counter() - started, ended.peak_mib)


def refused_by_server(project: Project) -> Iterator[bool]:
    """Of a body that is sent in chunks, the server finds out the length by reading."""
    with serving(project) as server:
        file = sparse(project.root.parent / "input", "{", 1024 * MIB)
        for what, path, chunked in [
            ("an MCP message of 1 GiB", "mcp", True),
            ("an artifact of 1 GiB", "blobs", True),
            ("a report of 1 GiB, by HTTP", "call/run.import", False),
            ("a report of 1 GiB, in chunks", "call/run.import", True),
        ]:
            headers = [f"Authorization: Bearer {server.token}", "Content-Type: application/json"]
            headers += ["Transfer-Encoding: chunked"] * chunked
            command = ["curl", "--silent", "--noproxy", "*", "--request", "POST"]
            command += ["--upload-file", str(file), f"{server.url}/api/v1/{path}"]
            command += [part for header in headers for part in ("--header", header)]
            started = time.perf_counter()
            answer = subprocess.run(command, check=False, capture_output=True).stdout
            took, status = time.perf_counter() - started, Path(f"/proc/{server.pid}/status")
            peak = int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
            yield judge(what, json.loads(answer)["error"] if answer else "no answer", took, peak)


def judge(what: str, code: str, seconds: float, peak_mib: float) -> bool:
    figures = f"{what:37}{code} in {seconds:.2f} s and {peak_mib:.0f} MiB (at most 1 and 256)"
    is_refusal = code in ("too_large", "invalid_request")
    return report("limits", figures, is_refusal and seconds <= 1 and peak_mib <= 256)
