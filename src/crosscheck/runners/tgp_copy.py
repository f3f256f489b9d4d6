"""Keeps a Python process in the copy away from the worktree, and from packages that are the user's."""
import os
import sys

# The worktree, its copy, and the private folder around that. They are set only in the copy.
WORKTREE, COPY, FOLDER = (os.environ.get("TGP_" + name, "") for name in ("COPY_OF", "COPY", "COPY_FOLDER"))


def is_inside(folder, path):
    return (path + os.sep).startswith(folder + os.sep)


def relocated(path):
    """An editable install names the worktree, by a line of a .pth file or through a finder."""
    real = os.path.realpath(path)
    is_library = "-packages" in real or is_inside(os.path.join(os.path.realpath(sys.base_prefix), "lib"), real)
    is_own = is_inside(WORKTREE, real) and not is_library and not is_inside(FOLDER, real)
    return COPY + real[len(WORKTREE):] if is_own else path


class Relocating:
    def __init__(self, finder):
        self.finder = finder

    def __getattr__(self, name):
        return getattr(self.finder, name)

    def find_spec(self, name, path=None, target=None):
        spec = self.finder.find_spec(name, path, target)
        if not (spec and spec.origin) or relocated(spec.origin) == spec.origin:
            return spec
        if os.path.exists(relocated(spec.origin)):
            return __import__("importlib.util").util.spec_from_file_location(name, relocated(spec.origin))
        return None


class RefusingInstalls:
    def find_spec(self, name, path=None, target=None):
        if name in ("pip._internal.commands.install", "pip._internal.commands.uninstall"):
            sys.exit("tgp: pip may not change %s from a copy of the project. Activate that environment first." % sys.prefix)


if COPY:
    sys.path[:] = [relocated(folder) if folder else folder for folder in sys.path]
    sys.meta_path[:] = [
        Relocating(finder) if "editable" in str(getattr(finder, "__module__", "")) else finder for finder in sys.meta_path
    ]
    # A test may install into an environment of its own making, and a build may into a folder of its own.
    is_command = os.environ.get("TGP_TESTS") and not {"--prefix", "--target"} & set(getattr(sys, "orig_argv", []))
    if is_command and not is_inside(FOLDER, os.path.realpath(sys.prefix)):
        sys.meta_path.insert(0, RefusingInstalls())
