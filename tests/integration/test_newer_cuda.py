"""What CUDA 12.4 to 13.5 added: modes, compiled blocks, green contexts and new entry points."""

import sys
from pathlib import Path

import pytest

from harness import installed, output_of, pick

NEW = {"STANDIN_VERSION": "13050"}
FIELDS = ("result", "shared_memory_mode", "dynamic_limit")


@pytest.fixture
def newer(machine):
    machine.needs_standin()
    return lambda *steps, env=NEW, **options: machine.steps(*steps, env=env, **options)


def in_mode(mode, dynamic, where="launch"):
    if where == "launch":
        return [f"launch k dynamic={dynamic} attribute=18 value={mode}"]
    return [f"mode k {mode}", f"launch k dynamic={dynamic}"]


def codes(run):
    return {finding["code"] for finding in run.log.of("finding")}


@pytest.mark.parametrize("handle", ["function", "kernel"])
@pytest.mark.parametrize("where", ["launch", "kernel"])
@pytest.mark.parametrize("mode", [2, 3, 4])
def test_mode_stands_for_the_opt_in(newer, handle, where, mode):
    steps = [f"kernel k static=1024 as={handle}", "opt-in k 100", *in_mode(mode, 65536, where)]
    run = newer(*steps, FIX="opt-in", FAIL_ON="no-opt-in,opt-in-added,error")
    assert run.status == 0
    assert pick(run.launches, *FIELDS, "carveout_source") == [(0, mode, 231424, "estimate")]
    assert codes(run) == {"over-48k"}


@pytest.mark.parametrize("where", ["launch", "kernel"])
def test_portable_mode_ignores_the_opt_in(machine, newer, where):
    run = newer("kernel k", "opt-in k 60000", *in_mode(1, 65536, where), FIX="opt-in")
    assert pick(run.launches, *FIELDS) == [(1, 1, 49152)]
    run.says("no-opt-in", "an opt-in is ignored", "mode from 1 to 2")
    assert codes(run) == {"no-opt-in"}


def test_repeats_follow_the_mode(newer):
    plain = "launch k dynamic=100"
    steps = [plain, *in_mode(2, 100), plain, "mode k 1", plain, *in_mode(0, 100), *in_mode(3, 100)]
    run = newer("kernel k", *steps)
    assert pick(run.launches, "shared_memory_mode") == [0, 2, 0, 1, 1, 3]


def test_mode_of_a_node(newer):
    steps = ["graph g", "node g n k", "node-attribute n attribute=18 value=2"]
    run = newer("kernel k", *steps, "set-node n k dynamic=65536")
    assert pick(run.launches, *FIELDS)[-1] == (0, 2, 232448)


def test_past_the_gpu_in_a_mode_needs_no_opt_in(newer):
    finding = newer("kernel k", *in_mode(2, 240000)).finding("over-device-limit")
    assert "232,448" in finding["fix"] and "SetAttribute" not in finding["fix"]


@pytest.mark.parametrize(("version", "mode"), [(13000, None), (13020, 0), (13040, 0)])
def test_driver_is_asked_only_for_what_it_has(newer, version, mode):
    run = newer(
        "kernel k",
        "counted standin_failed_calls",
        "launch k",
        env={"STANDIN_VERSION": str(version)},
    )
    assert pick(run.launches, "shared_memory_mode") == [mode]
    assert run.printed("counted") == [0]


def test_emulation_refuses_what_a_mode_would_let_by(newer):
    run = newer("kernel k", *in_mode(3, 101376), *in_mode(3, 101377), EMULATE="sm_86")
    assert pick(run.launches, "result", "dynamic_limit") == [(0, 101376), (1, 101376)]
    run.says("over-device-limit", "101,376")


def test_oversized_mode(machine, newer):
    steps = [*in_mode(2, 300000), *in_mode(3, 300000), *in_mode(3, 334849), *in_mode(4, 100352)]
    run = newer("kernel k", *steps, gpus="10.7", TARGETS="sm_107,h100")
    assert pick(run.launches, "result", "carveout_bytes", "l1_bytes", "blocks_per_sm") == [
        (1, None, None, None),
        (0, 335872, 8192, 1),
        (1, None, None, None),
        (0, 335872, 8192, 3),
    ]
    run.says("over-device-limit", "mode 3, oversized, which allows 334,848 B")


@pytest.mark.parametrize(("target", "status"), [("sm_107", 0), ("h100", 1)])
def test_targets_go_by_the_mode(machine, newer, target, status):
    run = newer("kernel k", *in_mode(3, 300000), gpus="10.7", TARGETS=target)
    assert ("not-portable" in codes(run)) == bool(status)
    log = newer("kernel k", *in_mode(3, 300000), gpus="10.7").log.path
    report = machine.tool(
        "report", log, f"--targets={target}", "--fail-on=error,not-portable", status=None
    )
    assert bool(report.status) == bool(status)


@pytest.mark.parametrize(
    ("gpu", "mode", "dynamic", "result", "verdict", "carveout"),
    [
        ("h100", 2, 65536, 0, "fits", 200704),
        ("h100", 1, 65536, 1, "over", None),
        ("h100", 3, 300000, 1, "over", None),
        ("10.7", 3, 300000, 0, "fits", 335872),
    ],
)
def test_explain_goes_by_the_mode(machine, gpu, mode, dynamic, result, verdict, carveout):
    asked = (
        "explain",
        f"--gpu={gpu}",
        "--threads=128",
        f"--dynamic={dynamic}",
        f"--shared-memory-mode={mode}",
    )
    answer = machine.json(*asked)
    assert pick([answer], "result", "verdict", "carveout_bytes") == [(result, verdict, carveout)]
    assert f"verdict     {verdict}" in machine.tool(*asked).stdout


def test_cluster_mode_allows_a_large_cluster(newer):
    run = newer("kernel k", "launch k blocks=16 cluster=16 attribute=17 value=2 dynamic=65536")
    assert codes(run) == {"no-opt-in"}


def test_unknown_attribute_is_never_the_model(newer):
    steps = ["launch k", "launch k attribute=99", "launch k attribute=8", "launch k attribute=99"]
    run = newer("kernel k", *steps)
    assert pick(run.launches, "carveout_source") == ["model", "estimate"] * 2


def test_unknown_attribute_does_not_acquit_shared_memory(newer):
    message = newer("kernel k", *in_mode(9, 0)).finding("other-cause")["message"]
    assert "a cause that is not known" in message and "is not why" not in message


def test_new_graph_entry_points(newer):
    nodes = [
        "graph g",
        "node g n k dynamic=1 via=any version=13040",
        "set-node n k dynamic=2 via=any version=13040",
    ]
    capture = [
        "stream s",
        "capture s g version=13030",
        "launch k dynamic=3 stream=s",
        "end-capture s g",
    ]
    run = newer("kernel k", *nodes, *capture)
    assert pick(run.launches, "api", "dynamic_bytes", "captured") == [
        ("cuGraphAddNode_v3", 1, True),
        ("cuGraphNodeSetParams_v2", 2, True),
        ("cuLaunchKernel", 3, True),
    ]
    assert "may be missed" not in run.stderr


@pytest.mark.parametrize("how", ["via=any version=99000", "via=v99"])
def test_unknown_version_of_an_entry_point_gets_one_message(newer, how):
    run = newer("route dlsym", "kernel k", "graph g", f"node g a k {how}", f"node g b k {how}")
    assert run.stderr.count("launches may be missed") == 1 and "cuGraphAddNode" in run.stderr
    assert run.stdout.count("node 0") == 2


@pytest.mark.parametrize("handle", ["function", "kernel"])
def test_block_of_one_stands_for_the_compiled_block(machine, handle):
    machine.needs_standin()
    launches = ["launch k threads=1 times=2", "launch k threads=256", "launch k threads=64"]
    run = machine.steps(f"kernel k block=256 static=8192 as={handle}", *launches)
    assert pick(run.launches, "block", "carveout_bytes")[:3] == [([256, 1, 1], 135168)] * 3
    run.says("other-cause", "was compiled for")


@pytest.mark.gpu
def test_block_size_is_what_cupti_measures(machine):
    run = machine.run("blocks-static", MEASURE=1)
    assert run.stdout.split() == ["0", "0", "1"]
    assert pick(run.launches, "block") == [[256, 1, 1], [32, 4, 1], [128, 1, 1]]
    [measured] = [record for record in run.log.of("measured") if record["kernel"] == "plain"]
    assert measured["carveout_bytes"] == measured["model_bytes"] == 135168
    run.says("other-cause", "was compiled for")


@pytest.mark.gpu
def test_block_size_in_compressed_code_gets_no_carveout(machine):
    run = machine.run("blocks-compressed-static", cupti=False)
    assert pick(run.launches, "result", "carveout_source")[:2] == [(0, None)] * 2


ONE_THREAD = """
import ctypes, sys
cuda, handle = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p
context, module, function = handle(), handle(), handle()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
cuda.cuModuleLoadData(ctypes.byref(module), open(sys.argv[1], "rb").read())
cuda.cuModuleGetFunction(ctypes.byref(function), module, b"k")
for threads in (1, 128):
    cuda.cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, None, (handle * 1)(), None)
cuda.cuCtxSynchronize()
"""


@pytest.mark.plain_build
@pytest.mark.parametrize("compressed", [False, True])
def test_block_of_one_in_code_that_cannot_be_read_gets_no_carveout(machine, compressed):
    """A tile kernel is launched in just this way, and the driver does not tell the two apart."""
    source, fatbin = machine.folder / "k.cu", machine.folder / "k.fatbin"
    source.write_text('extern "C" __global__ void k() {}')
    number = 90 if machine.on_gpu else 80
    flags = [f"-gencode=arch=compute_{number},code=sm_{number}", "--compress-mode=none"]
    if compressed and machine.on_gpu:
        flags[1:] = ["-Xfatbin=-compress-all"]
    output_of(installed("nvcc"), "-fatbin", *flags, source, "-o", fatbin)
    if compressed and not machine.on_gpu:  # the stand-in cannot unpack, so only the flag is set
        data = bytearray(fatbin.read_bytes())
        data[16 + 41] |= 0x80
        fatbin.write_bytes(data)
    run = machine.run(Path(sys.executable), "-c", ONE_THREAD, fatbin, gpus=f"{number / 10}")
    assert pick(run.launches, "result") == [0, 0]
    assert [size is None for size in pick(run.launches, "carveout_bytes")] == [compressed, False]


def test_green_context_has_only_its_own_sms(machine):
    launch = "launch k cooperative=1 dynamic=200000 blocks"
    steps = ["context 0 via=green", "kernel k", "opt-in k 200000", f"{launch}=16", f"{launch}=17"]
    run = machine.steps(*steps)
    assert pick(run.launches, "result") == [0, 720]
    run.says("cooperative-too-large", "each of 16 SMs", "launch at most 16 blocks")


@pytest.mark.parametrize(
    ("env", "rank"),
    [
        ({"LOCAL_RANK": "3", "NODE_RANK": "0", "SLURM_PROCID": "0"}, 3),
        ({"LOCAL_RANK": "3", "NODE_RANK": "2", "LOCAL_WORLD_SIZE": "8"}, 19),
        ({"LOCAL_RANK": "3", "NODE_RANK": "2", "SLURM_PROCID": "2"}, None),
        ({"LOCAL_RANK": "3", "NODE_RANK": "1", "SLURM_PROCID": "7", "SLURM_LOCALID": "3"}, 7),
        ({"LOCAL_RANK": "3", "NODE_RANK": "0", "RANK": "11"}, 11),
    ],
)
def test_rank_under_lightning(machine, env, rank):
    assert machine.steps("kernel k", "launch k", env=env).log.records[0]["rank"] == rank
