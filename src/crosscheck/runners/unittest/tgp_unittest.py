"""Listens to unittest's TestResult, which Django's runner and others use too."""
import os
import sys

from tgp_hooks import after_import, begin, describe, finish, may_begin, others, plan, record, seen

# The result object of the run that is recorded, and what is known of the test that is running.
current = {}


def named(test):
    method = getattr(test, "_testMethodName", None)
    doctest = getattr(test, "_dt_test", None)
    if doctest:
        file = os.path.realpath(doctest.filename or ".")
        return {"file": file, "titles": [doctest.name], "inline": file.endswith(".py")}
    # A failed setUpClass is no test, and is described as "setUpClass (module.Class)".
    owner = type(test).__module__ if method else str(test).rpartition("(")[2].rstrip(")")
    module = sys.modules.get(owner) or sys.modules.get(owner.rpartition(".")[0])
    file = os.path.realpath(getattr(module, "__file__", None) or ".")
    return {"file": file, "titles": [type(test).__name__, method] if method else [str(test)], "hook": not method}


def is_unloaded(test):
    return type(test).__module__ == "unittest.loader"


def write(test, outcome, error):
    if not is_unloaded(test):
        return record("result", outcome=outcome, message=describe(*error) if error else "", **named(test))
    stem = test._testMethodName.replace(".", os.sep)
    paths = [os.path.join(folder, stem + end) for folder in sys.path for end in (".py", os.sep + "__init__.py")]
    if error:
        file = next((path for path in paths if os.path.exists(path)), stem + ".py")
        record("unloaded", files=[os.path.realpath(file)], message=str(error[1])[-1500:])


def note(test, outcome, error=None):
    if "state" not in current:
        write(test, outcome, error)
        if outcome == "skipped" and not hasattr(test, "_testMethodName"):
            skip_class(str(test).rpartition("(")[2].rstrip(")"))
    elif current["state"][0] != "failed":
        current["state"] = (outcome, error)


def skip_class(owner):
    for test in current["tests"]:
        if owner in (type(test).__module__, type(test).__module__ + "." + type(test).__qualname__):
            write(test, "skipped", None)


def start_test(test):
    current["state"] = (None, None)
    if not is_unloaded(test):
        record("began", **named(test))


def stop_test(test):
    outcome, error = current.pop("state", (None, None))
    if outcome:
        write(test, outcome, error)


def end_subtest(test, subtest, error):
    """Each that fails has a result of its own, so that an old failure of one does not hide another's."""
    if error:
        fields = named(test)
        titles = fields["titles"][:-1] + [fields["titles"][-1] + " " + subtest._subDescription()]
        fields.update(titles=titles, group=" > ".join(fields["titles"]), hook=True)
        record("result", outcome="failed", message=describe(*error), **fields)
        note(test, "failed", error)


def select(suite):
    """Takes out of a suite what need not run, and gives the tests that stay."""
    is_suite = lambda test: hasattr(test, "_tests")
    key = lambda fields: (fields["file"], tuple(fields["titles"]))
    is_wanted = lambda test: is_unloaded(test) or (named(test)["file"] not in others and key(named(test)) not in seen)
    if not is_suite(suite):
        return [suite] if hasattr(suite, "_testMethodName") else []
    if (others or seen) and not hasattr(suite, "subsuites"):
        suite._tests[:] = [test for test in suite._tests if is_suite(test) or is_wanted(test)]
    return [test for inner in getattr(suite, "subsuites", suite._tests) for test in select(inner)]


def join_results(module):
    def listen(method, act):
        original = getattr(module.TestResult, method)

        def wrapped(self, *given):
            if current.get("result") is self:
                act(*given)
            elif method == "startTestRun" and "result" not in current and may_begin("unittest"):
                begin("unittest")
                current.update(result=self, tests=[])
                self.failfast = plan["bails"]
                for test in select(current.pop("suite", None)):
                    current["tests"].append(test)
                    if not is_unloaded(test):
                        record("declared", **named(test))
            return original(self, *given)

        setattr(module.TestResult, method, wrapped)

    listen("startTestRun", lambda: None)
    listen("stopTestRun", lambda: finish(0 if current.pop("result").wasSuccessful() else 1))
    listen("startTest", start_test)
    listen("stopTest", stop_test)
    listen("addSuccess", lambda test: note(test, "passed"))
    for method in ("addError", "addFailure"):
        listen(method, lambda test, error: note(test, "failed", error))
    for method in ("addSkip", "addExpectedFailure"):
        listen(method, lambda test, why: hasattr(test, "_subDescription") or note(test, "skipped"))
    listen("addUnexpectedSuccess", lambda test: note(test, "failed"))
    listen("addSubTest", end_subtest)


def join_runner(module):
    run = module.TextTestRunner.run

    def wrapped(self, suite):
        if "result" not in current:
            current["suite"] = suite
        return run(self, suite)

    module.TextTestRunner.run = wrapped


def join_django(module):
    """Without tblib, Django's parallel run dies at the first failure. In the copy, failures are expected."""
    build = module.DiscoverRunner.build_suite

    def wrapped(self, *given, **more):
        self.parallel = 1
        return build(self, *given, **more)

    module.DiscoverRunner.build_suite = wrapped


after_import("unittest.result", join_results)
after_import("unittest.runner", join_runner)
if plan["goesOn"]:
    after_import("django.test.runner", join_django)
