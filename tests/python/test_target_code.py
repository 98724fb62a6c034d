"""A target gets a verdict only if the kernel's IR holds there, and `unsupported` if Triton cannot
compile that IR for it."""

import json
import textwrap

import pytest

from harness import pick

pytestmark = pytest.mark.plain_build

COPY = """
@triton.jit
def copy(a, b, c, size):
    places = tl.arange(0, 256)
    tl.store(c + places, {value})
"""


def with_own_cache(triton):
    triton.env["TRITON_CACHE_DIR"] = str(triton.machine.folder / "cache")


def run_copy(triton, value, dtype="float16", before="", **settings):
    launch = f"copy[(1,)](*arguments({dtype!r}))"
    return triton.run(textwrap.dedent(before) + COPY.format(value=value) + launch, **settings)


def scan(triton, targets, status):
    flags = [f"--targets={targets}", "--fail-on=error"]
    [kernel] = triton.json("scan", triton.env["TRITON_CACHE_DIR"], *flags, status=status)
    return kernel["targets"]


def test_fp8_that_the_target_lacks_is_unsupported(any_triton):
    with_own_cache(any_triton)
    settings = {"TARGETS": "a100,rtx4090", "FAIL_ON": "error"}
    live = run_copy(any_triton, "tl.load(a + places)", "float8_e4m3fn", **settings)
    assert live.status == 86, live.stderr
    live.says("not-portable", "refused on sm_80", "it uses fp8e4nv", "no size helps")
    assert pick(scan(any_triton, "a100,rtx4090", 86), "verdict") == ["unsupported", "fits"]
    # The log keeps the reason, so a report needs no Triton.
    flags = ["--targets=a100", "--fail-on=error", "--python=/none"]
    assert "fp8e4nv" in any_triton.machine.tool("report", live.log.path, *flags, status=86).stdout


def test_an_instruction_that_only_ptxas_refuses_is_unsupported(triton):
    with_own_cache(triton)
    value = (
        'tl.inline_asm_elementwise("tanh.approx.bf16 $0, $1;", "=h,h", [tl.load(a + places)], '
        "tl.bfloat16, True, 1)"
    )
    assert run_copy(triton, value, "bfloat16").status == 0
    [old, new] = scan(triton, "rtx4090,b200", 86)
    assert (old["verdict"], old["requested_bytes"], new["verdict"]) == ("unsupported", None, "fits")
    assert "requires .target sm_90" in old["reason"]


def test_a_gpu_or_a_type_that_this_triton_cannot_compile_for_is_unsupported(old_triton):
    with_own_cache(old_triton)
    assert run_copy(old_triton, "tl.load(a + places).to(tl.float32) * 3", "bfloat16").status == 0
    targets = scan(old_triton, "t4,a100,rtx5090", 86)
    assert pick(targets, "verdict") == ["unsupported", "fits", "unsupported"]
    assert "Triton 3.2.0 cannot compile it" in targets[2]["reason"]


def test_a_pass_that_fails_only_for_the_target_is_unsupported(triton):
    with_own_cache(triton)
    source = """
        @triton.jit
        def square(a, b, c, size):
            places = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
            tl.store(c + places, tl.dot(tl.load(a + places), tl.load(b + places)))

        square[(1,)](*arguments("int8"))
    """
    assert triton.run(source).status == 0
    assert pick(scan(triton, "t4,a100", 86), "verdict") == ["unsupported", "fits"]


def test_a_conversion_that_the_front_end_writes_for_each_gpu_is_not_blamed(triton):
    with_own_cache(triton)
    assert run_copy(triton, "tl.load(a + places).to(tl.float8e4b15).to(tl.float16)").status == 0
    assert pick(scan(triton, "t4,a100", 2), "verdict") == ["unknown", "fits"]


HELPERS = """
import triton
from triton.language.target_info import cuda_capability_geq as at_least, is_hip

@triton.constexpr_function
def is_hopper():
    return at_least(9, 0)

@triton.constexpr_function
def is_amd():
    return is_hip()
"""


@pytest.mark.parametrize(
    ("imports", "condition", "verdict"),
    [
        ("", "tl.target_info.cuda_capability_geq(9, 0)", "unknown"),
        ("from package import helpers as h", "h.is_hopper()", "unknown"),
        ("from package import *", "is_hopper()", "unknown"),
        ("import package\nNEW = tl.constexpr(package.is_hopper())", "NEW", "unknown"),
        ("from package import is_amd, is_hopper", "is_amd()", "fits"),
    ],
)
def test_a_kernel_that_asks_for_the_gpu_is_unknown(triton, imports, condition, verdict):
    with_own_cache(triton)
    package = triton.machine.folder / "package"
    package.mkdir()
    (package / "__init__.py").write_text("from .helpers import is_amd, is_hopper\n")
    (package / "helpers.py").write_text(HELPERS)
    value = f"tl.load(a + places) if {condition} else tl.load(b + places)"
    live = run_copy(triton, value, before=imports, TARGETS="rtx4090")
    is_unknown = verdict == "unknown"
    assert (live.status, "asks tl.target_info" in live.stderr) == (0, is_unknown), live.stderr
    assert pick(scan(triton, "rtx4090", 2 * is_unknown), "verdict") == [verdict]


def test_a_kernel_whose_python_file_is_gone_is_unknown(triton):
    triton.machine.folder /= "a földer"
    triton.machine.folder.mkdir()
    with_own_cache(triton)
    assert run_copy(triton, "tl.load(a + places)").status == 0
    assert pick(scan(triton, "rtx4090", 0), "verdict") == ["fits"]
    (triton.machine.folder / "app.py").unlink()
    assert "a földer/app.py cannot be read" in scan(triton, "rtx4090", 2)[0]["reason"]


@pytest.mark.parametrize(("helper", "is_judged"), [("is_amd", True), ("is_hopper", False)])
def test_the_cells_of_a_notebook_are_read_from_memory(triton, helper, is_judged):
    value = f"tl.load(a + places) if {helper}() else tl.load(b + places)"
    source = f"""
        import linecache
        for number, cell in enumerate([{HELPERS!r}, {COPY.format(value=value)!r}]):
            name = f"/none/ipykernel/{{number}}.py"
            linecache.cache[name] = len(cell), None, cell.splitlines(True), name
            exec(compile(cell, name, "exec"))
        copy[(1,)](*arguments())
    """
    with_own_cache(triton)
    run = triton.run(source, TARGETS="rtx4090")
    assert (run.status, "asks tl.target_info" in run.stderr) == (0, not is_judged), run.stderr
    triton.tool("report", run.log.path, "--fail-on=error", status=0 if is_judged else 2)


def test_min_shared_mem_counts(other_triton):
    with_own_cache(other_triton)
    source = (
        COPY.format(value="tl.load(a + places)") + "copy[(1,)](*arguments(), min_shared_mem=200000)"
    )
    assert pick(other_triton.run(source).launches, "dynamic_bytes") == [200000]
    assert pick(scan(other_triton, "a100", 86), "verdict", "requested_bytes") == [("over", 200000)]


@pytest.mark.parametrize(
    ("shared", "columns", "verdicts"),
    [
        (334848, 576, ["over", "fits"]),
        (334849, 0, ["over", "over"]),
        (1024, 576, ["unsupported", "fits"]),
        (1024, 577, ["unsupported", "unsupported"]),
    ],
)
def test_tritons_limits_on_10_7_are_larger(machine, shared, columns, verdicts):
    for arch, verdict in zip((100, 107), verdicts, strict=True):
        entry = machine.folder / f"{arch}/key/k.json"
        entry.parent.mkdir(parents=True)
        target = {"backend": "cuda", "arch": arch}
        figures = {"shared": shared, "tmem_size": columns, "num_warps": 4}
        entry.write_text(json.dumps({"name": "k", "target": target, **figures}))
        [kernel] = machine.json("scan", entry, f"--targets=sm_{arch}")
        assert pick(kernel["targets"], "verdict") == [verdict]
