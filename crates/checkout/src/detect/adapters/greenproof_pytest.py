"""Greenproof's pytest plugin. It splits a run into shards, and adds to the JUnit report what that
does not show: retries, and that a test with a skipped subtest has run.

It runs in the project's Python, with any pytest from version 4 on.
"""

from __future__ import annotations

import os
from collections import Counter
from typing import Any

import pytest

# Taken out of the environment, since a pytest that a test starts is no selection.
IS_SELECTION = os.environ.pop("GREENPROOF_SELECTION", None) is not None
SHARD, SHARDS = map(int, os.environ.get("GREENPROOF_SPLIT", "1/1").split("/"))
NO_TESTS_COLLECTED = 5

calls: Counter[str] = Counter()
passed_reports: Counter[str] = Counter()
skipped_reports: Counter[str] = Counter()
ends_with_pass: dict[str, bool] = {}


def coverage_options(config: pytest.Config) -> Any:
    """pytest-cov's options, if it is measuring and has a threshold."""
    options = getattr(config.pluginmanager.get_plugin("_cov"), "options", None)
    if getattr(options, "cov_fail_under", None) and not getattr(options, "no_cov", False):
        return options
    return None


def pytest_sessionstart(session: pytest.Session) -> None:
    options = coverage_options(session.config)
    if options is None or hasattr(session.config, "workerinput"):
        return
    # Only the whole suite can meet a threshold, so the first shard runs all of it. xdist's workers
    # start after this, and inherit the variable.
    os.environ["GREENPROOF_UNDIVIDED"] = "1"
    if IS_SELECTION or SHARD > 1:
        options.cov_fail_under = 0


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if SHARDS == 1:
        return
    files = sorted({file_of(item) for item in items})
    if "GREENPROOF_UNDIVIDED" in os.environ:
        own = set(files if SHARD == 1 else [])
    else:
        own = set(files[SHARD - 1 :: SHARDS])
    config.hook.pytest_deselected(items=[item for item in items if file_of(item) not in own])
    items[:] = [item for item in items if file_of(item) in own]


def pytest_sessionfinish(session: pytest.Session) -> None:
    # A shard may be empty, and the command must go on after it.
    if SHARDS > 1 and session.exitstatus == NO_TESTS_COLLECTED:
        session.exitstatus = 0


def file_of(item: pytest.Item) -> str:
    return item.nodeid.split("::")[0]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    calls[item.nodeid] += 1
    if calls[item.nodeid] == 2:
        item.user_properties.append(("greenproof", "retried"))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    test = report.nodeid
    # Each subtest has a report of its own, before that of its test.
    if report.when == "call":
        passed_reports[test] += report.passed
        skipped_reports[test] += report.skipped
        ends_with_pass[test] = report.passed
    elif report.when == "teardown":
        passed, skipped = passed_reports.pop(test, 0), skipped_reports.pop(test, 0)
        if ends_with_pass.pop(test, False) and skipped and passed > 1:
            report.user_properties.append(("greenproof", "subtests passed"))
