"""Fills a folder that goes before the installed packages on PYTHONPATH.

Usage: python install.py REQUEST.json FOLDER. It runs in the project's Python, from 3.8 on.
"""

from __future__ import annotations

import contextlib
import importlib.util
import json
import re
import subprocess
import sys
from importlib.metadata import Distribution, distributions
from pathlib import Path

ABSENT = (
    "No module named {module!r}. It is installed on this machine, "
    "but the change drops {package} from the dependencies that the tests get."
)


def name_of(specifier: str) -> str:
    name = re.split(r"[^A-Za-z0-9._-]", specifier, maxsplit=1)[0]
    return re.sub(r"[._]", "-", name).lower()


def is_local(package: Distribution) -> bool:
    """Whether it is installed from a folder, as the project itself and its neighbours are."""
    return "dir_info" in (package.read_text("direct_url.json") or "")


def applies(specifier: str) -> bool:
    """False if its marker is for another system. Where that cannot be told here, pip will."""
    _, _, marker = specifier.partition(";")
    for module in ("packaging.markers", "pip._vendor.packaging.markers"):
        with contextlib.suppress(ImportError, ValueError):
            return not marker or bool(importlib.import_module(module).Marker(marker).evaluate())
    return True


def find_pip() -> list[str]:
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    ensurepip = importlib.util.find_spec("ensurepip")
    if ensurepip and ensurepip.origin:
        for wheel in Path(ensurepip.origin).parent.glob("_bundled/pip-*.whl"):
            return [sys.executable, str(wheel / "pip")]
    sys.exit("This Python has no pip. Install pip 22.2 or later in its environment.")


def install(specifiers: list[str], folder: Path) -> list[str]:
    """Installs what the environment lacks for these. Returns what those packages require."""
    pip = [*find_pip(), "install", "--quiet", "--disable-pip-version-check"]
    report = folder.with_suffix(".json")
    if subprocess.call([*pip, "--dry-run", "--report", str(report), *specifiers]) != 0:
        sys.exit(1)
    lacking, required = [], []
    for item in json.loads(report.read_text(encoding="utf-8"))["install"]:
        name, version = item["metadata"]["name"], item["metadata"]["version"]
        given = [specifier for specifier in specifiers if name_of(specifier) == name_of(name)]
        lacking.append(given[0] if item["is_direct"] and given else f"{name}=={version}")
        required += item["metadata"].get("requires_dist", [])
    if lacking and subprocess.call([*pip, "--no-deps", "--target", str(folder), *lacking]) != 0:
        sys.exit(1)
    return required


def unneeded(
    dropped: set[str], installed: dict[str, Distribution], with_extras: list[str]
) -> set[str]:
    """Those of the dropped packages that no other package brings along."""
    needed = set()
    for name, package in installed.items():
        if name not in dropped and not is_local(package):
            for specifier in package.requires or []:
                if "extra" not in specifier.partition(";")[2] or name in with_extras:
                    needed.add(name_of(specifier))
    return unneeded(dropped - needed, installed, with_extras) if dropped & needed else dropped


def hide(name: str, package: Distribution, folder: Path) -> None:
    # pytest loads each plugin that is installed, and would not start.
    is_plugin = any(point.group == "pytest11" for point in package.entry_points)
    if is_plugin or is_local(package) or name in ("pytest", "pip", "setuptools"):
        return
    for file in package.files or []:
        is_module = len(file.parts) == 1 and file.suffix in (".py", ".so", ".pyd")
        if is_module or file.parts[1:] == ("__init__.py",):
            module = file.parts[0].split(".")[0]
            message = ABSENT.format(module=module, package=name)
            if module and not any(folder.glob(module + ".*")):
                source = f"raise ModuleNotFoundError({message!r}, name={module!r})\n"
                (folder / f"{module}.py").write_text(source, encoding="utf-8")


def main() -> None:
    request = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    folder = Path(sys.argv[2])
    installed: dict[str, Distribution] = {}
    for package in distributions():
        installed.setdefault(name_of(package.metadata["Name"] or ""), package)

    declared = request["needed"] + request["optional"]
    needed = {name_of(specifier) for specifier in request["needed"] if applies(specifier)}
    # A marker has come between this system and a package that the product needs.
    excluded = {name_of(specifier) for specifier in request["needed"]} - needed
    specifiers = []
    for specifier in declared:
        name = name_of(specifier)
        is_wanted = not is_local(installed[name]) if name in installed else name in needed
        if is_wanted and name not in excluded:
            specifiers.append(specifier)
    dropped = excluded & set(installed)
    for name, lists in request["dropped"].items():
        is_in_use = any(others and set(others) <= set(installed) for others in lists)
        if name in installed and not is_in_use:
            dropped.add(name)
    if specifiers:
        required = install(specifiers, folder)
        dropped -= {name_of(specifier) for specifier in required if "extra" not in specifier}
    for name in unneeded(dropped, installed, request["with_extras"]):
        hide(name, installed[name], folder)


main()
