"""What the hook of a runner uses in a Python process. runner.ts describes the plan and the events."""
import atexit
import json
import os
import sys
import time

FOLDER = os.environ["TGP_TESTS"]
HOOKS = os.path.dirname(FOLDER)
BEGAN = {"at": time.time() * 1000, "cwd": os.getcwd(), "env": dict(os.environ)}
with open(os.path.join(FOLDER, "plan.json"), encoding="utf-8") as source:
    plan = json.load(source)
others = set(plan["others"])
seen = {(file, tuple(titles)) for file, titles in plan["seen"]}
start = {}


# Tests may replace json.dumps and os.write.
def record(kind, dumps=json.dumps, write=os.write, **fields):
    if fields.get("message"):
        fields["message"] = fields["message"][:2000]
    write(start["output"], (dumps(dict(fields, type=kind)) + "\n").encode())


def begin(runner):
    """Records that this process is a runner, and gives the tests the environment that the user gave."""
    if start:
        return
    path = os.path.join(FOLDER, "%s-%d.%d.jsonl" % (runner, os.getpid(), os.getpid()))
    start.update(runner=runner, pid=os.getpid(), code=0, output=os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND))
    argv = [sys.executable] + arguments()
    key = json.dumps([word.replace(plan["root"], "") for word in [BEGAN["cwd"], runner] + argv[1:]])
    if plan["wanted"].get(key) == []:
        os._exit(0)
    record("start", runner=runner, key=key, argv=argv, **BEGAN)
    leave()


def may_begin(runner):
    """A runner that another one's tests start is no part of the suite."""
    return start.get("runner") == runner if start else "TGP_TESTS" in os.environ


def arguments():
    if hasattr(sys, "orig_argv"):
        return sys.orig_argv[1:]
    module = getattr(sys.modules["__main__"], "__spec__", None)
    return (["-m", module.name.replace(".__main__", "")] if module else sys.argv[:1]) + sys.argv[1:]


def leave():
    del os.environ["TGP_TESTS"]
    preload = "--require " + json.dumps(os.path.join(HOOKS, "preload.cjs"))
    values = {"NODE_OPTIONS": os.environ.get("NODE_OPTIONS", "").replace(preload, "").strip()}
    values["RUBYOPT"] = os.environ.get("RUBYOPT", "").replace("-r" + os.path.join(HOOKS, "ruby.rb"), "").strip()
    # In the copy, a Python that a test starts must be kept from the worktree too.
    for name in ["PATH", "PHP_INI_SCAN_DIR", "TGP_PHP_HOOK"] + ([] if "TGP_COPY" in os.environ else ["PYTHONPATH"]):
        entries = os.environ.get(name, "").split(os.pathsep)
        values[name] = os.pathsep.join(entry for entry in entries if not entry.startswith(HOOKS))
    for name, value in values.items():
        os.environ.pop(name, None)
        if value:
            os.environ[name] = value


def finish(code):
    start["code"] = start["code"] or code
    for file in stale_files():
        record("stale", file=file)
    record("finished")
    record("exit", code=start["code"])


def stale_files():
    """The changed files of which the tests imported an installed copy with other content."""
    for path in plan["changedPython"]:
        own = os.path.join(plan["root"], *path.split("/"))
        top, name = os.path.dirname(own), [] if path.endswith("__init__.py") else [os.path.basename(own)[:-3]]
        while os.path.exists(os.path.join(top, "__init__.py")) and top != os.path.dirname(top):
            top, name = os.path.dirname(top), [os.path.basename(top)] + name
        used = getattr(sys.modules.get(".".join(name)), "__file__", None) or ""
        is_top = os.path.relpath(top, plan["root"]).split(os.sep)[-1] in (".", "src", "lib")
        if is_top and "-packages" in used and os.path.exists(own):
            with open(own, "rb") as one, open(used, "rb") as other:
                if one.read() != other.read():
                    yield own


@atexit.register
def go_on():
    """Registered first, so it runs last."""
    if start.get("pid") == os.getpid() and start["code"] and plan["goesOn"] and BEGAN["cwd"].startswith(plan["root"]):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


def after_import(name, act):
    class Finder:
        def find_spec(self, fullname, path=None, target=None):
            if fullname != name:
                return None
            sys.meta_path.remove(self)
            spec = __import__("importlib.util").util.find_spec(name)
            if spec and spec.loader:
                load = spec.loader.exec_module
                spec.loader.exec_module = lambda module: (load(module), act(module))
            return spec

    if name in sys.modules:
        act(sys.modules[name])
    else:
        sys.meta_path.insert(0, Finder())


def describe(kind, error, trace):
    """An error's text, with the last frames that are not the runner's."""
    inner = ("_pytest", "pluggy", os.sep + "unittest", "<frozen", HOOKS)
    frames = [frame for frame in __import__("traceback").extract_tb(trace) if not any(part in frame[0] for part in inner)]
    places = ["    at %s:%s" % (frame[0], frame[1]) for frame in reversed(frames[-3:])]
    return "\n".join([("%s: %s" % (kind.__name__, error))[:1500]] + places)
