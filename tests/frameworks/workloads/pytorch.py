"""PyTorch workloads. Each prints a digest of its result."""

import hashlib
import sys

import torch
from torch import nn


def random(*shape, dtype=torch.float32):
    return torch.randn(*shape, device="cuda", dtype=dtype)


def matmul():
    kinds = [torch.float32, torch.float16, torch.bfloat16, torch.float64]
    return [
        random(n, n, dtype=kind) @ random(n, n, dtype=kind) for n in (65, 2048) for kind in kinds
    ]


def convolution():
    kinds = [torch.float32, torch.float16]
    return [
        torch.conv2d(random(8, 64, 56, 56, dtype=k), random(64, 64, 3, 3, dtype=k)) for k in kinds
    ]


def attention():
    results = []
    for backend in ["FLASH_ATTENTION", "EFFICIENT_ATTENTION", "CUDNN_ATTENTION", "MATH"]:
        query = random(2, 8, 512, 128, dtype=torch.float16)
        with nn.attention.sdpa_kernel(getattr(nn.attention.SDPBackend, backend)):
            results.append(nn.functional.scaled_dot_product_attention(query, query, query))
    return results


def causal_attention():
    """On Hopper this is a kernel of cuDNN's, for whose mbarriers the Sanitizer API is wrong."""
    queries = [
        random(2, 8, 1024, 128, dtype=torch.bfloat16),
        random(2, 4, 128, 64, dtype=torch.bfloat16),
    ]
    with nn.attention.sdpa_kernel(nn.attention.SDPBackend.CUDNN_ATTENTION):
        return [
            nn.functional.scaled_dot_product_attention(q, q, q, is_causal=True) for q in queries
        ]


def fft():
    return [torch.fft.rfft2(random(4, n, n)).abs() for n in (64, 100, 1024, 127)]


def solvers():
    matrix = random(256, 256)
    return [torch.linalg.solve(matrix, matrix.T), torch.linalg.qr(matrix)[1], matrix.sort()[0]]


def network():
    layers = [nn.Linear(128, 256), nn.LayerNorm(256), nn.GELU(), nn.Linear(256, 10)]
    return nn.Sequential(*layers).cuda()


def training():
    model = nn.Sequential(
        nn.TransformerEncoderLayer(128, 4, 256, batch_first=True), network()
    ).cuda()
    optimiser = torch.optim.AdamW(model.parameters())
    for _ in range(3):
        optimiser.zero_grad()
        loss = model(random(8, 32, 128)).square().mean()
        loss.backward()
        optimiser.step()
    return [loss.detach()]


def cuda_graph():
    model, given = network(), random(64, 128)
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad():
        model(given)
        with torch.cuda.graph(graph):
            result = model(given)
    for _ in range(10):
        given.add_(1)
        graph.replay()
    return [result]


def compiled():
    model = torch.compile(network(), mode="reduce-overhead")
    with torch.no_grad():
        return [model(random(64, 128)).clone() for _ in range(6)]


def profiled():
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        results = matmul()
        torch.cuda.synchronize()
    on_gpu = [event for event in profile.events() if event.device_type.name == "CUDA"]
    print("profiled", sum("Memset" not in event.name for event in on_gpu))
    return results


def data_loader():
    model = network()
    batches = torch.utils.data.DataLoader(torch.randn(64, 128), batch_size=8, num_workers=2)
    with torch.no_grad():
        return [model(batch.cuda()) for _ in range(2) for batch in batches]


if __name__ == "__main__":
    torch.manual_seed(0)
    digest = hashlib.sha256()
    for tensor in globals()[sys.argv[1]]():
        digest.update(tensor.double().cpu().numpy().tobytes())
    print(digest.hexdigest())
