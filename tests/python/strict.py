"""A pytest plugin for runs on a GPU."""

import os

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("GPUBATON_TEST_STRICT"):
        report.outcome = "failed"
        report.longrepr = f"a strict run skips nothing: {report.longrepr}"
    return report
