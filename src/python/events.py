"""Hands the library what Triton is about to load, and what it has refused."""

import functools
import itertools
import os
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, Optional, Union

from . import library
from .trials import Need, Source, Trial, compile_trials

SHARED_MEMORY = "shared memory"
LONGEST_VALUE = 80
# Each costs a run of the front end, and each child its start. The first config that fits ends both.
CONFIGS_PER_CHILD = 8


class Build(NamedTuple):
    """One compiled config of a kernel."""

    name: str
    entry: str  # the path of its metadata
    arch: int
    need: Need
    constexprs: dict[str, Any]
    stages: int
    origin: str  # where its config is written, as named in hook/python_library.c


# A config of an autotuner. It is None where it cannot be had.
Candidate = Union[Build, Source, None]


class Tuner(NamedTuple):
    key: str
    configs: int
    candidates: Callable[[], Iterable[Candidate]]


class Refusal(NamedTuple):
    resource: str
    required: int
    limit: int


class FewerStages(NamedTuple):
    """The most stages that fit; or else 1, whose need is too large or unknown."""

    stages: int
    in_loops: bool
    need: Need

    def fits(self, refusal: Refusal) -> bool:
        return 0 <= self.need.shared <= refusal.limit


NOT_COMPILED = FewerStages(0, False, Need(-1))
INTERRUPTED = FewerStages(0, False, Need(-1, why_unknown="the search for it was interrupted"))


def pairs(values: dict[str, Any]) -> str:
    def plain(value: Any) -> str:
        text = str(getattr(value, "__name__", getattr(value, "value", value)))
        return re.sub(r"\s", "", ascii(text)[1:-1]).replace("=", ":")[:LONGEST_VALUE]

    return ", ".join(f"{name}={plain(value)}" for name, value in values.items())


def config_of(build: Build) -> str:
    return pairs({**build.constexprs, "num_warps": build.need.warps, "num_stages": build.stages})


def tiles_of(build: Build) -> str:
    sizes = {
        n: v for n, v in build.constexprs.items() if type(v) is int and v >= 16 and not v & v - 1
    }
    named = {n: v for n, v in sizes.items() if re.search("block|tile|^b[a-z]$", n, re.I)}
    return pairs(named or sizes)


def needs_of(cases: list[tuple[Candidate, int]]) -> list[Need]:
    """What each config needs on the GPU that it is paired with."""

    def need_or_trial(config: Candidate, arch: int) -> Union[Need, Trial]:
        if isinstance(config, Build):
            return config.need if config.arch == arch else Trial(config.entry, arch)
        return Trial(config, arch) if config else Need(-1)

    items = [need_or_trial(*case) for case in cases]
    compiled = iter(compile_trials([item for item in items if isinstance(item, Trial)]))
    return [next(compiled) if isinstance(item, Trial) else item for item in items]


def fitting_configs(tuner: Tuner, arch: int, fits: Callable[[Need], object]) -> int:
    """1 if some config fits that GPU, 0 if none does, and -1 if that cannot be told."""
    answer = 0
    candidates = iter(tuner.candidates())
    while batch := list(itertools.islice(candidates, CONFIGS_PER_CHILD)):
        for need in needs_of([(config, arch) for config in batch]):
            if not need.is_known():
                answer = -1
            elif fits(need):
                return 1
    return answer


def fits_target(arch: int, need: Need) -> bool:
    return bool(library.fits(arch, need.shared, need.tensor_columns))


def announce(build: Build, tuner: Optional[Tuner]) -> None:
    targets = library.targets()
    needs = dict(zip(targets, needs_of([(build, arch) for arch in targets])))
    needs[build.arch] = build.need
    fitting = {
        arch: fitting_configs(tuner, arch, functools.partial(fits_target, arch))
        for arch in targets
        if tuner and needs[arch].is_known() and not fits_target(arch, needs[arch])
    }
    why = next((need.why_unknown for need in needs.values() if need.why_unknown), None)
    key, configs = tuner[:2] if tuner else (None, 0)
    library.announce(config_of(build), text(build.entry), key, configs, why)
    for arch, need in needs.items():
        library.add_target(
            arch,
            need.shared,
            need.tensor_columns,
            fitting.get(arch, -1),
            need.why_unsupported or None,
        )


def text(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def stages_in_loops(build: Build) -> int:
    """The most that a tl.range asks for."""
    sources = [Path(build.entry).with_suffix(suffix) for suffix in (".source", ".ttir")]
    # Path.is_file() can swallow the TimeoutError of a signal's handler.
    present = [path for path in sources if os.access(path, os.R_OK)]
    source = present[0].read_text(encoding="utf-8") if present else ""
    return max(map(int, re.findall(r"tt\.num_stages = (\d+)", source)), default=0)


def find_fewer_stages(build: Build, refusal: Refusal) -> FewerStages:
    in_loops = stages_in_loops(build)
    trials = [
        Trial(build.entry, build.arch, stages, caps_loops)
        for stages in range(max(build.stages, in_loops) - 1, 0, -1)
        for caps_loops in (False, True)
        if stages < (in_loops if caps_loops else build.stages)
    ]
    needs = compile_trials(trials, enough=refusal.limit)
    tried = [FewerStages(trial.stages, trial.in_loops, need) for trial, need in zip(trials, needs)]
    return tried[-1] if tried else FewerStages(1, False, build.need)


def frames() -> list[tuple[str, int, str]]:
    found = []
    frame: Any = sys._getframe()
    while frame:
        found.append((frame.f_code.co_filename, frame.f_lineno or 0, frame.f_code.co_name))
        frame = frame.f_back
    return found


def report(
    build: Build,
    tuner: Optional[Tuner],
    refusal: Refusal,
    outcome: str,
    fewer: FewerStages = NOT_COMPILED,
) -> None:
    """`outcome` is "failed", "skipped", "lowered" or "retried"."""
    stages, in_loops, need = fewer
    announce(build, tuner)
    library.refused(
        build.name,
        build.origin,
        outcome,
        refusal,
        (stages, need.shared, in_loops, need.why_unknown or None),
        tiles_of(build),
        frames(),
    )
