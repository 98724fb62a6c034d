"""Times a launch-bound PyTorch training step, bare and watched, in turns inside one process.

    training_step.py ROUNDS CPU

Each round prints two host times of a step, in nanoseconds: bare, then watched. The last line
is the processor time that the log's writer took for each watched step.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from bypass import Slot, find_slots, set_bypassed


def make_step() -> Callable[[], int]:
    """The step returns how long it took."""
    layer = torch.nn.TransformerEncoderLayer(64, 4, 128, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4).cuda()
    optimiser = torch.optim.SGD(model.parameters(), lr=1e-3, foreach=False)
    batch = torch.randn(4, 16, 64, device="cuda")

    def step() -> int:
        start = time.perf_counter_ns()
        optimiser.zero_grad()
        model(batch).square().mean().backward()
        optimiser.step()
        taken = time.perf_counter_ns() - start
        torch.cuda.synchronize()
        return taken

    return step


def at_depth(depth: int, step: Callable[[], int]) -> int:
    """Where the stack lies moves a launch's time. Only a call through C, as map's is, moves it."""
    return next(map(at_depth, [depth - 1], [step])) if depth else step()


def logged_bytes(step: Callable[[], int], slots: list[Slot], bypassed: bool) -> int:
    def settled_size() -> int:
        time.sleep(0.3)  # the writer's period is 0.1 s
        return Path(f"smemwatch.{os.getpid()}.jsonl").stat().st_size

    set_bypassed(slots, bypassed)
    before = settled_size()
    step()
    return settled_size() - before


def writer_ns() -> float:
    """The processor time that the log's thread has had, or 0 if there is none."""
    for task in Path("/proc/self/task").iterdir():
        name, _, fields = (task / "stat").read_text().rpartition(") ")
        if name.endswith("(smemwatch"):
            user, system = map(int, fields.split()[11:13])
            return (user + system) * 1e9 / os.sysconf("SC_CLK_TCK")
    return 0


def main() -> None:
    rounds, cpu = map(int, sys.argv[1:])
    torch.autograd.set_multithreading_enabled(False)
    step = make_step()
    for _ in range(20):
        step()
    slots = find_slots(os.path.realpath(os.environ["LD_PRELOAD"]))
    if logged_bytes(step, slots, True) or not logged_bytes(step, slots, False):
        sys.exit("a bare step was logged, or a watched one was not")
    # Only now, or the log's writer would inherit it.
    os.sched_setaffinity(0, {cpu})
    writer_before = writer_ns()
    for number in range(rounds):
        times = {}
        for bypassed in (True, False) if number % 2 else (False, True):
            set_bypassed(slots, bypassed)
            times[bypassed] = at_depth(number // 2 % 64, step)
        print(times[True], times[False])
    set_bypassed(slots, False)
    print(f"writer {(writer_ns() - writer_before) / rounds:.0f}")


if __name__ == "__main__":
    main()
