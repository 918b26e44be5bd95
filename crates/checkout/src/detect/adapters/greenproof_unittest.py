"""Runs a Python script or module, and writes a JUnit report of the unittest tests that it runs.

    python greenproof_unittest.py manage.py test [--greenproof-only FILE...]
    python greenproof_unittest.py -m unittest discover

Django's runner and most `runtests.py` end in `unittest.TextTestRunner`, which is where this listens.
Tests are named as pytest names them.
"""

from __future__ import annotations

import os
import re
import runpy
import sys
import tempfile
import time
import traceback
import unittest
from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree

ONLY = "--greenproof-only"
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# The tests may change both.
FOLDER = os.getcwd()
REPORTS = os.environ.get("GREENPROOF_REPORTS", FOLDER)
clock = time.perf_counter


def file_of(module: str) -> str:
    path = getattr(sys.modules.get(module), "__file__", None) or ""
    inside = os.path.join(FOLDER, "")
    path = os.path.abspath(os.path.join(FOLDER, path))
    return path[len(inside) :].replace(os.sep, "/") if path.startswith(inside) else ""


def describe(error: Any) -> tuple[str, str]:
    """The gist and the traceback of an `exc_info`."""
    kind, value, trace = error
    # Under `--parallel` without tblib, Django hands over no real traceback.
    frames = traceback.format_tb(trace) if hasattr(trace, "tb_frame") else []
    said = "".join(traceback.format_exception_only(kind, value))
    own = [frame for frame in frames if f"unittest{os.sep}case.py" not in frame]
    return said.strip(), "".join(own) + said


class Recorder:
    """Listens to one `TestResult`."""

    def __init__(self) -> None:
        self.suite = ElementTree.Element("testsuite", name="unittest")
        self.current: Any = None
        self.case = ElementTree.Element("testcase")
        self.started = 0.0
        self.has_ended = False
        self.has_passed_subtest = False

    def listen(self, result: unittest.TestResult) -> None:
        listeners: dict[str, Callable[..., None]] = {
            "startTest": self.start,
            "stopTest": self.stop,
            "addSuccess": self.succeed,
            "addFailure": lambda test, error: self.fail(test, "failure", error),
            "addError": lambda test, error: self.fail(test, "error", error),
            "addSkip": lambda test, reason: self.add(test, "skipped", str(reason)),
            "addExpectedFailure": lambda test, _: self.add(test, "skipped", "expected failure"),
            "addUnexpectedSuccess": lambda test: self.add(test, "failure", "unexpected success"),
            "addSubTest": self.end_subtest,
        }
        for name, listener in listeners.items():
            setattr(result, name, both(listener, getattr(result, name)))

    def open_case(self, test: Any) -> ElementTree.Element:
        holder, _, name = test.id().rpartition(".")
        file = file_of(type(test).__module__)
        # An error in `setUpClass` or `setUpModule` is told as `setUpClass (module.Class)`.
        fixture = re.fullmatch(r"(\w+) \((.*)\)", test.id())
        if fixture:
            name, holder = fixture.groups()
            file = file_of(holder) or file_of(holder.rpartition(".")[0])
        elif is_load_failure(test):
            holder, name, file = "", test._testMethodName, ""
        elif hasattr(test, "_dt_test"):
            # A doctest is named after what it documents, or after its file.
            holder, name = "doctest", test._dt_test.name
        names = {"classname": holder, "name": name, "file": file}
        attributes = {key: NOT_IN_XML.sub("", value) for key, value in names.items()}
        return ElementTree.SubElement(self.suite, "testcase", attributes)

    def start(self, test: Any) -> None:
        self.current, self.case, self.started = test, self.open_case(test), clock()
        self.has_ended = self.has_passed_subtest = False

    def stop(self, test: Any) -> None:
        if self.current is None:
            return
        self.case.set("time", f"{clock() - self.started:.3f}")
        if not self.has_ended and not self.has_passed_subtest:
            self.add(test, "skipped", "none of its subtests ran")
        self.current = None

    def succeed(self, _test: Any) -> None:
        self.has_ended = True

    def end_subtest(self, test: Any, subtest: Any, error: Any) -> None:
        if error is None:
            self.has_passed_subtest = True
        else:
            gist, detail = describe(error)
            self.add(test, "failure", gist, f"{subtest}\n{detail}")

    def fail(self, test: Any, kind: str, error: Any) -> None:
        gist, detail = describe(error)
        if is_load_failure(test):
            # As pytest tells it, with the cause marked by `E`.
            gist, detail = "collection failure", f"{detail}\nE {gist.splitlines()[-1]}"
        self.add(test, kind, gist, detail)

    def add(self, test: Any, kind: str, gist: str, detail: str = "") -> None:
        is_subtest = hasattr(test, "_subDescription")
        if is_subtest and kind == "skipped":
            return
        case = self.case if self.current is not None else self.open_case(test)
        self.has_ended = True
        note = ElementTree.SubElement(case, kind, message=NOT_IN_XML.sub("", gist))
        note.text = NOT_IN_XML.sub("", detail)

    def write(self, result: unittest.TestResult) -> None:
        if result.shouldStop:
            ElementTree.SubElement(self.suite, "error", message="the run was stopped early")
        handle, _ = tempfile.mkstemp(".xml", "unittest-", REPORTS)
        with os.fdopen(handle, "wb") as file:
            ElementTree.ElementTree(self.suite).write(file, "utf-8", xml_declaration=True)


def is_load_failure(test: Any) -> bool:
    return type(test).__name__ == "_FailedTest"


def both(listener: Callable[..., None], method: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **named: Any) -> Any:
        listener(*arguments, *named.values())
        return method(*arguments, **named)

    return call


def record_runs() -> None:
    """Makes every outermost run of a `TextTestRunner` write a report, and go past failures."""
    runner: Any = unittest.TextTestRunner
    run = runner.run

    def recorded_run(self: Any, tests: Any) -> Any:
        recorder, make_result = Recorder(), self._makeResult

        def make_recorded_result() -> Any:
            result = make_result()
            recorder.listen(result)
            return result

        self._makeResult, self.failfast = make_recorded_result, False
        # A run that a test starts is that test's own business.
        runner.run = run
        try:
            result = run(self, tests)
        finally:
            runner.run = recorded_run
            del self._makeResult
        recorder.write(result)
        return result

    runner.run = recorded_run


def load_only(files: set[str]) -> None:
    """Leaves out the test classes of other files, until the tests start."""
    loader: Any = unittest.TestLoader
    runner: Any = unittest.TextTestRunner
    load, create = loader.loadTestsFromTestCase, runner.__init__

    def load_if_wanted(self: Any, test_class: type) -> Any:
        if any(file_of(each.__module__) in files for each in test_class.__mro__):
            return load(self, test_class)
        return self.suiteClass()

    def create_runner(self: Any, *arguments: Any, **named: Any) -> None:
        loader.loadTestsFromTestCase = load
        create(self, *arguments, **named)

    loader.loadTestsFromTestCase, runner.__init__ = load_if_wanted, create_runner


def main(arguments: list[str]) -> None:
    if ONLY in arguments:
        at = arguments.index(ONLY)
        arguments, files = arguments[:at], arguments[at + 1 :]
        load_only({os.path.normpath(file).replace(os.sep, "/") for file in files})
    record_runs()
    # The import path and the arguments are what `python` itself would have set.
    if arguments[0] == "-m":
        sys.path[0], sys.argv = FOLDER, arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        script = os.path.abspath(arguments[0])
        sys.path[0], sys.argv = os.path.dirname(script), arguments
        runpy.run_path(script, run_name="__main__")


if __name__ == "__main__":
    main(sys.argv[1:])
