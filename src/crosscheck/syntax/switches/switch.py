# The switch for Python. switch.js says what it does.
import os
from os import O_APPEND, O_CREAT, O_WRONLY, close, open, write

ON = os.environ.get("TGP_MUTANTS", "") + ",TGP_FORCED,"
REACHED = os.environ.get("TGP_REACHED")
truth = bool
noted = set()
hits = 0


def note(line):
    if line in noted:
        return
    noted.add(line)
    try:
        file = open(REACHED, O_WRONLY | O_APPEND | O_CREAT)
        write(file, ("%s\n" % line).encode())
        close(file)
    except Exception:
        pass


def on(id, is_value=False):
    global hits
    note(id)
    if ",%d," % id not in ON:
        return False
    if not is_value:
        note("+%d" % id)
    hits += 1
    if hits > 2000000:
        raise RuntimeError("tgp: this mutant loops for ever")
    return True


def wrong(id, value):
    if not on(id, True):
        return value
    note("+%d" % id)
    return other(value, 0)


def other(right, depth):
    kind = type(right)
    if kind in (bool, int, float):
        return kind(not right)
    if right is None or isinstance(right, str):
        return "pgt" if right == "tgp" else "tgp"
    if kind is bytes:
        return b"tgp"
    if depth > 2:
        return None
    if kind is tuple and right:
        return tuple(other(part, depth + 1) for part in right)
    if kind is dict:
        return {key: other(part, depth + 1) for key, part in right.items()} or {"tgp": "tgp"}
    if kind in (list, tuple, set, frozenset):
        return kind([] if right else ["tgp"])
    return None
