"""Python loads the first sitecustomize on its path. This one loads the hooks, and then the one that it displaced."""
import os
import sys

here = os.path.dirname(os.path.abspath(__file__))
if sys.version_info >= (3, 6):
    __import__("tgp_copy")
    # A tgp that runs inside the tests has hooks of its own.
    if os.path.dirname(os.environ.get("TGP_TESTS", "")) == os.path.dirname(here):
        for name in sorted(os.listdir(here)):
            if name.startswith("tgp_") and name.endswith(".py"):
                __import__(name[:-3])

own, kept = sys.modules.pop("sitecustomize"), sys.path[:]
sys.path[:] = [folder for folder in kept if folder != here]
try:
    __import__("sitecustomize")
except ImportError:
    sys.modules["sitecustomize"] = own
finally:
    sys.path.insert(min(kept.index(here), len(sys.path)) if here in kept else 0, here)
