"""CuPy: array code, and a raw kernel that needs an opt-in. An argument is run before its launch."""

import sys

import cupy

kernel = cupy.RawKernel(
    """extern "C" __global__ void echo(int *out) {
        extern __shared__ int staged[];
        staged[16383] = 7;
        __syncthreads();
        *out = staged[16383];
    }""",
    "echo",
)
values = cupy.arange(1 << 16, dtype=cupy.float32).reshape(256, 256) % 7
print(float((values @ values).sum()), float(cupy.sort(values.ravel())[-1]))
out = cupy.zeros(1, dtype=cupy.int32)
exec(sys.argv[1])
kernel((1,), (32,), (out,), shared_mem=65536)
print("echo", int(out[0]))
