"""`scan` takes two entries for an autotuner's configs only if the cache records that."""

import json
import shutil

import pytest

from harness import pick

pytestmark = pytest.mark.plain_build

FLAGS = ["--targets=rtx4090", "--fail-on=error"]
# On an RTX 4090 the first needs 147,456 B, and the second 98,304 of its 101,376.
TOO_LARGE, FITTING = "matmul,fp16,128,256,64,8,4,90", "matmul,fp16,128,256,64,8,3,90"


def write_record(cache, key, *configs):
    """Each config is its warps, its stages and its time."""
    timings = [[{"num_warps": w, "num_stages": s}, [time] * 3] for w, s, time in configs]
    (cache / key).mkdir()
    (cache / key / "matmul.autotune.json").write_text(json.dumps({"configs_timings": timings}))


def test_entries_that_disagree_are_not_evaluated_without_a_record(triton):
    cache = triton.own_cache(TOO_LARGE, FITTING)
    said = triton.tool("scan", cache, *FLAGS, status=2).stderr
    assert "TRITON_CACHE_AUTOTUNING=1" in said


def test_the_record_that_the_message_asks_for_decides_it(triton):
    cache = triton.machine.folder / "cache"
    source = """
        kernel = tuned(matmul, (128, 256, 64, 8, 5), (128, 256, 64, 8, 4), (128, 256, 64, 8, 3))
        kernel[grid](*arguments())
    """
    env = {"TRITON_CACHE_DIR": str(cache), "TRITON_CACHE_AUTOTUNING": "1"}
    triton.run(source, env=env).says("config-skipped", "num_stages=5")
    assert "another config fits" in triton.tool("scan", cache, *FLAGS).stdout
    # The config that its own GPU refused is judged with no target and no Python.
    triton.machine.tool("scan", cache, "--fail-on=error")
    shutil.rmtree(next(cache.glob("*/matmul.autotune.json")).parent)
    said = triton.machine.tool("scan", cache, "--fail-on=error", status=2).stdout
    assert "may be a dropped config" in said


@pytest.mark.parametrize(
    "records",
    [
        [[(8, 3, 1.0)]],
        [[(8, 3, 1.0)], [(8, 4, 1.0)]],
        [[(8, 3, float("inf")), (8, 4, 1.0)]],
        [[(8, 2, 1.0), (8, 4, 1.0)], [(8, 3, 1.0)]],
    ],
    ids=["one-is-untuned", "two-tunings", "did-not-run", "entry-is-missing"],
)
def test_a_record_that_leaves_a_use_with_no_fitting_config_passes_nothing(triton, records):
    cache = triton.own_cache(TOO_LARGE, FITTING)
    for index, configs in enumerate(records):
        write_record(cache, f"record{index}", *configs)
    triton.tool("scan", cache, *FLAGS, status=2)


def test_entries_that_all_fail_are_refused_whatever_else_fits(triton):
    cases = TOO_LARGE, "matmul,fp16,128,256,64,8,5,90", "matmul,fp32,64,64,32,4,3,90"
    triton.tool("scan", triton.own_cache(*cases), *FLAGS, status=86)


def as_inductors(entry, name):
    """Makes the entry's IR read as that of one of Inductor's templates."""
    metadata = json.loads(entry.read_text())
    entry.write_text(json.dumps({**metadata, "name": name}))
    entry.with_suffix(".cubin").unlink()
    place = f"/cache/ab/cab{name[-1] * 49}.py"
    ir = f'#loc = loc("{place}":18:0)\n  tt.func public @{name}(%arg_A: !tt.ptr<f16>)\n'
    entry.with_suffix(".ttir").write_text(ir)


@pytest.mark.parametrize(("winner", "status"), [(FITTING, 0), (TOO_LARGE, 2)])
def test_inductors_candidates_are_left_out_and_its_pick_blames_no_other_gpu(triton, winner, status):
    cache = triton.own_cache("matmul,fp16,128,256,64,8,5,90")
    [candidate] = cache.glob("*/matmul.json")
    as_inductors(candidate, "triton_mm")
    [entry] = set(triton.own_cache(winner).glob("*/matmul.json")) - {candidate}
    as_inductors(entry, "triton_tem_fused_mm_0")
    run = triton.tool("scan", cache, *FLAGS, "--format=json", status=status)
    assert pick(json.loads(run.stdout), "name") == ["triton_tem_fused_mm_0"]
    assert "left out 1 kernel that Inductor's max-autotune only tried" in run.stderr


def test_flex_attention_is_unknown_even_where_its_config_fits(triton):
    source = """
        @triton.jit
        def triton_tem_fused_0(a, b, c, size):
            SPARSE_KV_BLOCK_SIZE: tl.constexpr = 128
            tl.store(c + tl.arange(0, SPARSE_KV_BLOCK_SIZE), 0)

        triton_tem_fused_0[(1,)](*arguments())
    """
    run = triton.run(source, env={"TRITON_CACHE_DIR": str(triton.machine.folder / "cache")})
    said = triton.tool("report", run.log.path, *FLAGS, status=2).stderr
    assert "Inductor picks the config of flex_attention by the GPU" in said
