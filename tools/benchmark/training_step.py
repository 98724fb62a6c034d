"""Times a launch-bound PyTorch training step, watched and not, in turns inside one process.

Each round prints two times per step, in nanoseconds: unwatched, then watched. The watch is paused
by writing to the library's own phase variable, after which its hooks only forward.
"""

import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

import torch

WATCHING, STOPPED = 1, 2  # enum smw_phase


def phase_variable() -> ctypes.c_int:
    library = os.path.realpath(os.environ["LD_PRELOAD"])
    symbols = subprocess.check_output(["nm", library], text=True).splitlines()
    offset = next(
        int(line.split()[0], 16)
        for line in symbols
        if " smw_session" in line and line.split()[1] in "dD"
    )
    maps = Path("/proc/self/maps").read_text().splitlines()
    base = next(int(line.split("-")[0], 16) for line in maps if line.endswith(library))
    return ctypes.c_int.from_address(base + offset)


def main() -> None:
    layer = torch.nn.TransformerEncoderLayer(64, 4, 128, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4).cuda()
    optimiser = torch.optim.SGD(model.parameters(), lr=1e-3, foreach=False)
    batch = torch.randn(4, 16, 64, device="cuda")

    def take_turn() -> float:
        start = time.perf_counter_ns()
        optimiser.zero_grad()
        model(batch).square().mean().backward()
        optimiser.step()
        torch.cuda.synchronize()
        return time.perf_counter_ns() - start

    for _ in range(20):
        take_turn()
    phase = phase_variable()
    assert phase.value == WATCHING
    for number in range(int(sys.argv[1])):
        times = {}
        for value in (STOPPED, WATCHING) if number % 2 else (WATCHING, STOPPED):
            phase.value = value
            times[value] = take_turn()
        print(times[STOPPED], times[WATCHING])
    phase.value = WATCHING


if __name__ == "__main__":
    main()
