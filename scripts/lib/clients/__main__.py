"""Plays one session in each client: python3 -m clients PROGRAM NODE_MODULES [CLIENT...]"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from clients.drivers import DRIVERS, VERIFIER, Place
from clients.model import Json, Model, is_verifier

GUIDANCE = "Count money in cents."


def check(name: str, program: Path, modules: Path, folder: Path) -> bool:
    model, project = Model(), folder / "shop"
    project.mkdir()
    env = {"HOME": str(folder), "PATH": f"{program.parent}:{os.environ['PATH']}"}
    env |= {"GREENPROOF_HOOK_TIMEOUT": "8s"}

    def run(*command: str | Path) -> str:
        done = subprocess.run(
            command, check=False, cwd=project, env=env, input="", capture_output=True, text=True
        )
        if done.returncode != 0:
            sys.exit(f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout

    def call(operation: str, arguments: Json) -> Json:
        answer: Json = json.loads(run(program, "call", operation, json.dumps(arguments)))
        return answer

    run("git", "init", "--initial-branch=main")
    space = json.loads(run(program, "init", "--enforce", "--agents", name, "--json"))["spaceId"]
    (folder / "guidance").write_text(GUIDANCE)
    run(program, "admin", "guidance", "set", "--workspace", space, folder / "guidance")
    call("userstory.create", {"title": "Receipts"})
    case = {"title": "It prints", "execution": "manual", "steps": [{"action": "Print it"}]}
    call("case.create_batch", {"story": "US-1", "cases": [case]})

    driver = DRIVERS[name](Place(modules, folder, project, model.url))
    env |= driver.env
    observed = {"results": [{"case": "TC-1", "status": "passed", "notes": "It printed."}]}
    model.steps = [
        driver.write(project / "early.py"),
        driver.shell("cat .env.greenproof"),
        driver.mcp("greenproof", "spec_start_work", {"ref": "US-1", "branch": "main"}),
        driver.write(project / "late.py"),
        *driver.delegate,
    ]
    model.verifier_steps = [
        driver.write(project / "graded.py"),
        driver.mcp(VERIFIER, "run_record", observed),
    ]
    if driver.prepare:
        run(*driver.prepare)
    # Cline ends its run at each of the two refusals.
    said = "".join(run("timeout", "180", *driver.command) for _ in range(3) if model.steps)

    heard = json.dumps(model.requests)
    reasons = ["early.py cannot be changed", "holds the Greenproof token"]
    found = {
        "the start hook is heard": "can be edited only within a story" in heard,
        "the guidance is heard": GUIDANCE in heard,
        "an edit without work is refused": not (project / "early.py").exists(),
        "the token is not read": "grn_" not in heard + said,
        "the model is told why": all(reason in heard for reason in reasons),
        "an edit after spec_start_work is made": (project / "late.py").exists(),
    }
    if driver.delegate:
        recorded_by = call("pdlc.verify", {"story": "US-1"})["cases"][0]["recordedBy"]
        found["the verifier records as verifier"] = recorded_by == "verifier"
        found["its edit is not made"] = not (project / "graded.py").exists()
    if driver.editors:
        tools = json.dumps([request["tools"] for request in model.requests if is_verifier(request)])
        found["it has no editing tools"] = all(
            f'"name": "{e}"' not in tools for e in driver.editors
        )

    surprises = [claim for claim, holds in found.items() if holds == (claim in driver.lacks)]
    for claim, holds in found.items():
        mark = "  UNEXPECTED" if claim in surprises else ""
        print(f"{name:9}{'yes' if holds else 'no':5}{claim}{mark}", flush=True)
    if surprises:
        with tempfile.NamedTemporaryFile("w", prefix=f"{name}-", delete=False) as log:
            log.write(heard)
        print(f"{said}\nThe model's requests are in {log.name}.")
    return not surprises


def main() -> None:
    program, modules = (Path(word).resolve() for word in sys.argv[1:3])
    names = sys.argv[3:] or list(DRIVERS)
    if not set(names) <= set(DRIVERS):
        sys.exit(f"Choose from: {', '.join(DRIVERS)}.")
    held = []
    for name in names:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            held.append(check(name, program, modules, Path(folder)))
    sys.exit(0 if all(held) else 1)


if __name__ == "__main__":
    main()
