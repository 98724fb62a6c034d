"""A Triton matmul, with one configuration or autotuned over tiles that need up to 192 KiB."""

import sys

import torch
import triton
import triton.language as tl

SIZE = 1024


@triton.jit
def matmul(
    a, b, c, size: tl.constexpr, rows: tl.constexpr, columns: tl.constexpr, depth: tl.constexpr
):
    row = tl.program_id(0) * rows + tl.arange(0, rows)[:, None]
    column = tl.program_id(1) * columns + tl.arange(0, columns)[None, :]
    total = tl.zeros((rows, columns), tl.float32)
    for start in range(0, size, depth):
        left = tl.load(a + row * size + start + tl.arange(0, depth)[None, :])
        right = tl.load(b + (start + tl.arange(0, depth)[:, None]) * size + column)
        total += tl.dot(left, right)
    tl.store(c + row * size + column, total)


def configuration(rows, columns, depth, stages):
    tiles = {"rows": rows, "columns": columns, "depth": depth}
    return triton.Config(tiles, num_stages=stages, num_warps=8)


configurations = [configuration(128, 256, 64, 4)]
if sys.argv[1] == "autotuned":
    configurations += [configuration(128, 128, 64, 4), configuration(64, 64, 32, 2)]
tuned = triton.autotune(configurations, key=[])(matmul)

torch.manual_seed(0)
a, b = (torch.randint(-3, 4, (SIZE, SIZE), device="cuda").half() for _ in range(2))
c = torch.empty(SIZE, SIZE, device="cuda")
kernel = tuned[lambda tiles: (SIZE // tiles["rows"], SIZE // tiles["columns"])](a, b, c, SIZE)
print("shared", kernel.metadata.shared)
print("right", int(torch.equal(c.cpu(), a.cpu().float() @ b.cpu().float())))
