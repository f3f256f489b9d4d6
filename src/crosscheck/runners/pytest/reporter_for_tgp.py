"""The pytest plugin."""
import os

import pytest
from tgp_hooks import begin, describe, finish, may_begin, others, plan, record, seen, start

running = []


def path_of(node):
    return os.path.realpath(str(getattr(node, "path", None) or node.fspath))


def titles_of(nodeid):
    address, bracket, case = nodeid.partition("[")
    titles = address.split("::")[1:]
    group = " > ".join(titles) if bracket else None
    if titles:
        titles[-1] += bracket + case
    return titles, group


class Reporter:
    def __init__(self, config):
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        # A node's id starts at the root only if its file lies there.
        self.files = {}
        self.states = {}
        self.failures = 0

    def file_of(self, nodeid):
        name = nodeid.partition("::")[0]
        return self.files.get(name) or os.path.join(self.root, name)

    def named(self, nodeid):
        return {"file": self.file_of(nodeid), "titles": titles_of(nodeid)[0]}

    def pytest_collectstart(self, collector):
        if isinstance(collector, pytest.File):
            self.files[collector.nodeid] = path_of(collector)

    def pytest_collectreport(self, report):
        if not report.failed:
            return
        self.failures += 1
        lines = [line[1:].strip() for line in report.longreprtext.splitlines() if line.startswith("E ")]
        record("unloaded", files=[self.file_of(report.nodeid)], message="\n".join(lines) or report.longreprtext)

    def pytest_collection_finish(self, session):
        for item in session.items:
            record("declared", **self.named(item.nodeid))

    def pytest_runtest_logstart(self, nodeid):
        record("began", **self.named(nodeid))

    def pytest_runtest_logreport(self, report):
        state = self.states.setdefault(report.nodeid, {})
        message = getattr(report, "tgp_message", "") or report.longreprtext
        self.failures += report.failed
        if hasattr(report, "context"):
            # Each subtest has a result of its own, so that an old failure of one does not hide another's.
            if report.failed:
                self.write(report, {"outcome": "failed", "message": message, "hook": True}, " " + report.head_line.partition(" ")[2])
        elif state.get("outcome") != "failed" and report.outcome != "rerun":
            if report.failed:
                state.update(outcome="failed", message=message, how="did_not_load" if report.when == "setup" else None)
            elif report.skipped or report.when == "call":
                state.update(outcome="skipped" if report.skipped else "passed")
        if report.when == "teardown" and self.states.pop(report.nodeid):
            self.write(report, state)

    def write(self, report, state, case=""):
        titles, group = titles_of(report.nodeid)
        file = self.file_of(report.nodeid)
        inline = str(report.location[2]).startswith("[doctest]") and file.endswith(".py")
        if case:
            titles, group = titles[:-1] + [titles[-1] + case], group or " > ".join(titles)
        record("result", file=file, titles=titles, group=group, inline=inline, **state)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session, exitstatus):
        running.clear()
        if session.testsfailed > self.failures:
            record("fault", message="A plugin of pytest failed the run, as one does when coverage is too low.")
        if exitstatus in (0, 1, 5):
            finish(int(exitstatus))
        else:
            start["code"] = int(exitstatus)
            record("exit", code=start["code"])


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests():
    # Before conftest.py, so that one which does not load is seen to be this runner's failure.
    if may_begin("pytest") and not start and "PYTEST_XDIST_WORKER" not in os.environ:
        begin("pytest")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    if start.get("runner") != "pytest" or running or hasattr(config, "workerinput"):
        return
    running.append(config)
    config.option.maxfail = 1 if plan["bails"] else 0
    config.option.continue_on_collection_errors = True
    config.pluginmanager.register(Reporter(config))


def pytest_ignore_collect(collection_path, config):
    return True if config in running and os.path.realpath(str(collection_path)) in others else None


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if config in running and (others or seen):
        is_wanted = lambda file, item: file not in others and (file, tuple(titles_of(item.nodeid)[0])) not in seen
        items[:] = [item for item in items if is_wanted(path_of(item), item)]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call):
    report = (yield).get_result()
    if report.failed and call.excinfo and not str(report.location[2]).startswith("[doctest]"):
        report.tgp_message = describe(call.excinfo.type, call.excinfo.value, call.excinfo.tb)


if int(pytest.__version__.split(".")[0]) < 7:

    def pytest_ignore_collect(path, config):  # noqa: F811
        return True if config in running and os.path.realpath(str(path)) in others else None
