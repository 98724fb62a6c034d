"""Compares a steady PyTorch training step under SMEMWATCH_BOUNDS=first with a bare one.

    bounds_step.py LIBRARY [PAIRS [ROUNDS]]

The Sanitizer API cannot be switched off inside a process, and processes differ by more than we add.
So several of each kind stay alive on one processor, and take turns at a few steps each.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

STEPS_PER_TURN = 10


def serve() -> None:
    """Prints a line once it is ready, and then a turn's median for each line that it reads."""
    import torch
    from training_step import make_step

    torch.autograd.set_multithreading_enabled(False)
    step = make_step()

    def timed_step() -> int:
        start = time.perf_counter_ns()
        step()
        return time.perf_counter_ns() - start

    print(timed_step(), flush=True)
    # Only now, or the log's writer would inherit it.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for _ in sys.stdin:
        print(statistics.median(timed_step() for _ in range(STEPS_PER_TURN)), flush=True)


def read_ms(process: "subprocess.Popen[str]") -> float:
    assert process.stdout
    return float(process.stdout.readline()) / 1e6


def take_turn(process: "subprocess.Popen[str]") -> float:
    print(file=process.stdin, flush=True)
    return read_ms(process)


def compare(library: str, folder: str, pairs: int = 4, rounds: int = 20) -> None:
    checked = {"LD_PRELOAD": os.path.abspath(library), "SMEMWATCH_BOUNDS": "first"}
    processes = [
        subprocess.Popen(
            [sys.executable, os.path.abspath(__file__)],
            cwd=folder,
            env={**os.environ, **settings},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for settings in [{}, checked] * pairs
    ]
    for process in processes:
        read_ms(process)
    turns = [[take_turn(process) for process in processes] for _ in range(rounds)]
    for process in processes:
        process.communicate()
    medians = [statistics.median(times) for times in zip(*turns, strict=True)]
    for name, times in (("bare", medians[0::2]), ("first", medians[1::2])):
        print(f"{name}: {statistics.median(times):.2f} ms ({min(times):.2f} to {max(times):.2f})")
    print(f"ratio: {statistics.median(medians[1::2]) / statistics.median(medians[0::2]):.3f}")


if __name__ == "__main__":
    if len(sys.argv) == 1:
        serve()
    else:
        with tempfile.TemporaryDirectory() as logs:
            compare(sys.argv[1], logs, *map(int, sys.argv[2:]))
