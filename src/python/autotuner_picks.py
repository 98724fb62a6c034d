"""Logs which config Triton's autotuner has picked, so that a report can fold away the others.

None of our code runs when it picks. A wrapper around its methods would be met by torch.compile, and
change what that traces. So we read the autotuner's own table of picks later: each time that a
kernel is loaded, and at exit."""

import atexit
import os
from typing import Any, NamedTuple

from . import library
from .faults import attempt


class Autotuner(NamedTuple):
    picks: dict[Any, Any]  # its `cache`, from the key of a tuning to the best config
    tuners: dict[Any, str]  # our name for each tuning in which a kernel was loaded, by that key
    entries: dict[str, dict[Any, str]]  # the kernels that were loaded, by config and then by key
    logged: set[Any]
    pid: int  # a forked child must not log its parent's picks


autotuners: dict[int, Autotuner] = {}


def note_load(picks: Any, key: Any, config: Any, tuner: str, entry: str) -> None:
    if type(picks) is not dict or type(key) is not tuple:
        return  # a subclass keeps its picks in a way of its own
    autotuner = autotuners.setdefault(id(picks), Autotuner(picks, {}, {}, set(), os.getpid()))
    autotuner.tuners[key] = tuner
    autotuner.entries.setdefault(str(config), {})[key] = entry


def log_picks_of(autotuner: Autotuner) -> None:
    for key, config in list(autotuner.picks.items()):
        if key in autotuner.logged:
            continue
        # A tuning for another key can reuse the kernels of an earlier one. It is not known which
        # one's, so each kernel with that config counts as picked.
        entries = autotuner.entries.get(str(config), {})
        for entry in [entries[key]] if key in entries else list(entries.values()):
            library.picked(autotuner.tuners.get(key), entry)
        autotuner.logged.add(key)


def log_picks() -> None:
    for autotuner in list(autotuners.values()):
        if len(autotuner.logged) < len(autotuner.picks) and autotuner.pid == os.getpid():
            log_picks_of(autotuner)


atexit.register(attempt, "triton", log_picks)
