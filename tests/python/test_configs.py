"""The configs of one Triton kernel are told apart."""

import csv
import io

import pytest

from harness import pick

pytestmark = pytest.mark.plain_build


def log_of(triton, *stages):
    source = (
        f"for n in {stages}: matmul[grid](*arguments(), 128, 256, 64, num_warps=8, num_stages=n)"
    )
    return triton.run(source).log


def config(stages):
    return {"BM": 128, "BN": 256, "BK": 64, "num_warps": 8, "num_stages": stages}


def test_log_and_report(any_triton):
    log = log_of(any_triton, 4, 3, 3)
    assert pick(log.of("kernel"), "name", "config") == [("matmul", config(n)) for n in (4, 3)]
    rows = any_triton.json("report", log.path)["shapes"]
    assert pick(rows, "kernel", "config", "launches", "dynamic_bytes") == [
        ("matmul [num_stages=4]", config(4), 1, 196608),
        ("matmul [num_stages=3]", config(3), 2, 147456),
    ]
    table = csv.DictReader(io.StringIO(any_triton.tool("report", log.path, "--format=csv").stdout))
    assert next(table)["config"] == "BM=128, BN=256, BK=64, num_warps=8, num_stages=4"


def test_diff(triton):
    machine = triton.machine
    three, four, both = (log_of(triton, *stages).path for stages in ((3,), (4,), (3, 4)))
    assert pick([machine.json("diff", both, both)], "kernels", "unchanged") == [([], 2)]
    [gone] = machine.json("diff", both, three, "--fail-on=growth,new")["kernels"]
    assert (gone["config"], gone["changes"][0]["kind"]) == (config(4), "gone")
    for new in (four, both):
        [grown] = machine.json("diff", three, new, "--fail-on=growth", status=86)["kernels"]
        assert (grown["config"], grown["old"]["requested_bytes"]) == (config(4), 147456)


def test_any_constexpr_stays_text(triton):
    source = """
        @triton.jit
        def odd(out, TEXT: tl.constexpr, FLAG: tl.constexpr, TYPE: tl.constexpr, X: tl.constexpr):
            tl.store(out, 1)
        odd[(1,)](arguments()[0], 'a, b="\\x1b<é', True, tl.float16, 0.5)
    """
    log = triton.run(source).log
    expected = {"TEXT": 'a,b:"\\x1b<\\xe9', "FLAG": True, "TYPE": "fp16", "X": "0.5"}
    expected |= {"num_warps": 4, "num_stages": 3}
    assert pick(log.of("kernel"), "config") == [expected]
    assert pick(triton.json("report", log.path)["shapes"], "config") == [expected]
