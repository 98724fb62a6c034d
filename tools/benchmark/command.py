"""Times the command as its input grows, and against jq and cuobjdump. See docs/cost.md."""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from growth import print_growth

BUILD = Path(__file__).resolve().parent.parent.parent / "build"
COMMAND = BUILD / "smemwatch"
MIB = 2**20
# The steps that write a log; {n} is about how many launches make it as large as it is to be.
LOGS = {
    "10,000 kernels, then repeats": ["kernel k", "many k 10000", "launch k times={n}"],
    "a new size on most launches": ["kernel k", "launch k times={n} vary=1"],
}
BYTES_PER_LAUNCH = 470


def timed(command: Sequence[str | Path]) -> tuple[float, float]:
    """Its seconds, and its peak memory in MiB."""
    start = time.perf_counter()
    # Through time(1), since a child's own peak would count this process's memory at the fork.
    done = subprocess.run(
        ["time", "-f", "%M", *command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        check=True,
    )
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024


def race(name: str, ours: Sequence[str | Path], theirs: Sequence[str | Path], rounds: int) -> None:
    pairs = [(timed(ours), timed(theirs)) for _ in range(rounds)]
    ratios = [other[0] / own[0] for own, other in pairs]
    own_seconds = statistics.median(own[0] for own, _ in pairs)
    other_seconds = statistics.median(other[0] for _, other in pairs)
    spread = f" ({min(ratios):.1f} to {max(ratios):.1f})" if rounds > 1 else ""
    print(
        f"| {name} | {own_seconds:.3g} s | {max(own[1] for own, _ in pairs):.0f} MiB "
        f"| {other_seconds:.3g} s | {statistics.median(ratios):.1f}{spread} |",
        flush=True,
    )


def write_log(path: Path, steps: list[str], mib: int) -> None:
    environment = {
        **os.environ,
        "LD_LIBRARY_PATH": str(BUILD / "tests/driver"),
        "LD_PRELOAD": str(BUILD / "libsmemwatch.so"),
        "SMEMWATCH_LOG": str(path),
        "SMEMWATCH_LOG_LIMIT": "1TiB",
    }
    steps = [step.format(n=mib * MIB // BYTES_PER_LAUNCH) for step in steps]
    program = BUILD / "tests/programs/run_steps"
    subprocess.run([program, *steps], env=environment, check=True, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench command", description=__doc__)
    parser.add_argument("--mib", type=int, default=1024, help="the size of each log")
    parser.add_argument("--rounds", type=int, default=7, help="of scan; a log is read once")
    options = parser.parse_args()
    print_growth(COMMAND, timed)
    print("\n| Input | smemwatch | Peak memory | The other tool | Times as fast |")
    print("|---|--:|--:|--:|--:|")
    for name, steps in LOGS.items():
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder) / "log.jsonl"
            write_log(log, steps, options.mib)
            size = f"{log.stat().st_size / MIB:,.0f} MiB log: {name}"
            race(size, [COMMAND, "report", log], ["jq", "-c", ".", log], 1)

    nvcc, cuobjdump = shutil.which("nvcc"), shutil.which("cuobjdump")
    if not nvcc or not cuobjdump:
        print("scan was not timed: that takes the toolkit, with cuobjdump")
        return
    for name in ("libcublas.so", "libcublasLt.so", "libcufft.so"):
        library = Path(nvcc).resolve().parent.parent / "lib64" / name
        race(name, [COMMAND, "scan", library], [cuobjdump, "-res-usage", library], options.rounds)


if __name__ == "__main__":
    main()
