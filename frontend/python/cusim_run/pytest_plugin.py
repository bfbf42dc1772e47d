"""Fails the test that causes a finding, and lets the later tests run after a fault."""

import functools
import os
from collections.abc import Generator
from typing import Any

import pytest

from cusim_run import library

SECTION = "cusim"
# pytest has not yet begun to capture it.
_users_stderr = os.dup(2)


@functools.cache
def hold_findings() -> None:
    library.load().cusimHoldFindings(_users_stderr)


def _take_findings(waits: bool) -> tuple[str, int]:
    # A suite that only starts CUDA programs is no run of its own, with a --timeout and a report.
    if not library.is_loaded():
        return "", 0
    hold_findings()
    if waits:
        library.load().cusimRecoverDevices()
    return library.take_findings()


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, Any, None]:
    """Names the test for reports. interp/report/test_case.h describes the variable."""
    name = item.nodeid.replace("\0", " ")
    # It serves the test's subprocesses, and cusim itself if this test is the first to load it.
    os.environ["CUSIM_TEST"] = f"{os.getpid()}/pytest/{name}"
    if library.is_loaded():
        library.load().cusimBeginTest(b"pytest", os.fsencode(name))
    yield
    if library.is_loaded():
        library.load().cusimEndTest()
    os.environ["CUSIM_TEST"] = ""


def _attach(report: Any, text: str) -> None:
    if text and text.rstrip() not in report.longreprtext:
        report.sections.append((SECTION, text))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    # A fixture may have launched a kernel that waits for the test.
    text, errors = _take_findings(waits=call.when != "setup")
    if errors and (not call.excinfo or call.excinfo.errisinstance(pytest.skip.Exception)):
        # As an exception, so that xfail and other plug-ins see an ordinary failure.
        with pytest.raises(pytest.fail.Exception) as failure:
            pytest.fail(text, pytrace=False)
        call.excinfo = failure
    _attach((yield).get_result(), text)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report() -> Generator[None, Any, None]:
    report = (yield).get_result()
    text, errors = _take_findings(waits=True)
    if errors and not report.failed:
        report.outcome, report.longrepr = "failed", text
    _attach(report, text)
    if not report.failed:
        _unshown.append((report.nodeid, text))


# The warnings and notes of what has not failed, whose reports pytest does not print.
_unshown: list[tuple[str, str]] = []


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if not report.failed:
        _unshown.extend(
            (report.nodeid, text) for title, text in report.sections if title == SECTION
        )


def pytest_terminal_summary(terminalreporter: Any) -> None:
    shown = [f"{test}\n{text}" for test, text in _unshown if text]
    if shown:
        terminalreporter.section("cusim's warnings and notes", yellow=True)
        terminalreporter.write("\n".join(shown))
