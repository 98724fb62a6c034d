"""A Triton kernel's bytes on a target are those that Triton's compiler gives it there."""

import json
import re
from pathlib import Path

import pytest

from harness import pick

pytestmark = pytest.mark.plain_build


def launch(stages):
    return f"matmul[grid](*arguments(), 128, 256, 64, num_warps=8, num_stages={stages})"


@pytest.mark.parametrize("case", ["matmul,fp16,64,64,32,4,3", "attention,fp16,64,16,32,4,3"])
def test_scan_equals_a_direct_compile(any_triton, case):
    """`tools/bench triton` does the same for larger kernels, on every kind of GPU."""
    archs = [75, 89, 90] + [100] * (any_triton.version != "3.2.0")
    direct = any_triton.compile(*(f"{case},{arch}" for arch in archs))
    cache = any_triton.own_cache(f"{case},90")
    [kernel] = any_triton.json("scan", cache, f"--targets={','.join(map(str, archs))}")
    assert pick(kernel["targets"], "requested_bytes") == direct
    assert len(set(direct)) > 1


@pytest.mark.parametrize(("stages", "there", "status"), [(3, 98304, 0), (4, 147456, 86)])
def test_same_verdict_live_from_the_log_and_from_the_cache(any_triton, stages, there, status):
    """With 3 stages it needs 147,456 B here, which is past the target's limit too."""
    live = any_triton.run(launch(stages), TARGETS="rtx4090", FAIL_ON="error")
    assert live.status == status, live.stderr
    if status:
        live.says("not-portable", "compiled for it, it needs 147,456 B, 46,080 over")
    flags = ["--targets=rtx4090", "--fail-on=error"]
    cache = any_triton.own_cache(f"matmul,fp16,128,256,64,8,{stages},90")
    [row] = any_triton.json(
        "report", any_triton.run(launch(stages)).log.path, *flags, status=status
    )["shapes"]
    [kernel] = any_triton.json("scan", cache, *flags, status=status)
    for judged in (row, kernel):
        expected = [("over" if status else "fits", there)]
        assert pick(judged["targets"], "verdict", "requested_bytes") == expected
    # The run's own figures need no Triton later.
    any_triton.machine.tool("report", live.log.path, *flags, "--python=/none", status=status)


@pytest.mark.parametrize(("fewest", "status"), [(3, 0), (5, 86)])
def test_autotuned_kernel_is_portable_if_any_config_fits(triton, fewest, status):
    source = f"tuned(matmul, (128, 256, 64, 8, 4), (128, 256, 64, 8, {fewest}))[grid](*arguments())"
    flags = ["--targets=rtx4090", "--fail-on=not-portable"]
    assert triton.run(source, TARGETS="rtx4090", FAIL_ON="not-portable").status == status
    triton.tool("report", triton.run(source).log.path, *flags, status=status)


def test_config_that_cannot_be_compiled_out_of_turn_leaves_it_unknown(triton):
    source = """
        kernel = tuned(matmul, (128, 256, 64, 8, 4), (128, 256, 64, 8, 3))
        kernel.configs[1].pre_hook = lambda arguments: exit()
        kernel[grid](*arguments())
    """
    run = triton.run(source, TARGETS="rtx4090", FAIL_ON="error")
    assert (run.status, "is not judged for SMEMWATCH_TARGETS" in run.stderr) == (0, True)
    triton.tool("report", run.log.path, "--fail-on=error", status=2)


def why_unknown(machine, cache, python, env):
    flags = ["scan", cache, "--targets=t4", f"--python={python}"]
    run = machine.tool(*flags, "--fail-on=error", "--format=json", env=env, status=2)
    [target] = json.loads(run.stdout)[0]["targets"]
    assert (target["verdict"], target["requested_bytes"]) == ("unknown", None)
    assert target["reason"].split(": ", 1)[1] in run.stderr
    return target["reason"]


def test_what_is_missing_is_named(triton, other_triton):
    machine, python = triton.machine, triton.executable
    cache = triton.own_cache("matmul,fp16,64,64,32,4,3,90")
    assert "cannot run /none: No such file" in why_unknown(machine, cache, "/none", triton.env)
    assert "has no Triton" in why_unknown(machine, cache, python, {"PYTHONPATH": ""})
    assert "Triton 3.6.0 wrote its cache entry" in why_unknown(
        machine, cache, python, other_triton.env
    )
    [source] = cache.glob("*/matmul.source")
    source.write_text(source.read_text()[:900])
    assert "Triton could not compile it" in why_unknown(machine, cache, python, triton.env)
    source.unlink()
    assert "has no source" in why_unknown(machine, cache, python, triton.env)


def test_unwatched_kernel_is_not_judged_by_its_bytes_here(triton):
    if not triton.machine.on_gpu:
        pytest.skip("needs a GPU")  # since it is known by Triton's own loader
    run = triton.run(launch(3), TARGETS="rtx4090", TRITON=0, FAIL_ON="error")
    assert (run.status, "not judged for SMEMWATCH_TARGETS" in run.stderr) == (0, True)
    triton.tool("report", run.log.path, "--fail-on=error", status=2)


def test_log_whose_cache_is_gone_is_not_passed(triton):
    log = triton.run(launch(3)).log.path
    log.write_text(log.read_text().replace(triton.env["TRITON_CACHE_DIR"], "/gone"))
    run = triton.tool("report", log, "--targets=t4", "--fail-on=error", status=2)
    assert "its cache entry is gone: /gone/" in run.stderr


def set_traps(folder):
    for name in ("json", "linecache", "triton", "sitecustomize", "tempfile"):
        (folder / f"{name}.py").write_text("open('ran', 'w')")


def test_scan_runs_no_code_from_the_cache_and_writes_nothing(triton):
    cache = triton.own_cache("matmul,fp16,64,64,32,4,3,90")
    [entry] = cache.glob("*/matmul.json")
    set_traps(entry.parent)
    before = sorted(cache.rglob("*"))
    triton.env["PYTHONPATH"] = ":" + triton.env["PYTHONPATH"]
    [kernel] = triton.json("scan", ".", "--targets=t4", folder=entry.parent)
    assert (pick(kernel["targets"], "verdict"), sorted(cache.rglob("*"))) == (["fits"], before)


def write_entry(machine):
    entry = machine.folder / "cache/key/k.json"
    entry.parent.mkdir(parents=True)
    target = {"backend": "cuda", "arch": 90}
    entry.write_text(json.dumps({"name": "k", "shared": 0, "num_warps": 4, "target": target}))
    return entry


def test_no_python_imports_from_the_working_folder(machine, python):
    folder = write_entry(machine).parent
    set_traps(folder)
    for path in ("", "/none:", f".:{folder}"):
        flags = ["--targets=t4", f"--python={python}"]
        [kernel] = machine.json("scan", ".", *flags, folder=folder, env={"PYTHONPATH": path})
        assert "cannot run" not in kernel["targets"][0]["reason"]
        assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("exec sleep 10000", "it gave no answer in 60 s"),
        ("exec yes", "it gave no answer in 60 s (y)"),
        ("echo no such version >&2", "it ended with no answer (no such version)"),
        ("""echo '{"trial": 7}'; echo '{"trial":'""", "it ended with no answer"),
    ],
    ids=["silent", "endless", "failing", "garbled"],
)
def test_scan_gives_up_on_a_python_that_does_not_answer(machine, fast_clock, script, words):
    python = machine.folder / "python"
    python.write_text(f"#!/bin/sh\necho $$ >pid\n{script}\n")
    python.chmod(0o755)
    flags = ["--targets=t4", f"--python={python}", "--fail-on=error"]
    entry = write_entry(machine)
    run = machine.tool("scan", entry.parent, *flags, status=2, **fast_clock(60))
    assert words in run.stderr
    assert not Path("/proc", (machine.folder / "pid").read_text().strip()).exists()


def test_what_is_left_of_a_triton_entry_is_net_of_its_dynamic_bytes(triton):
    cache = triton.own_cache("matmul,fp16,128,256,64,8,4,90")
    text = triton.tool("scan", cache, "--targets=rtx4090,a100").stdout
    # The target, its dynamic bytes, and what is left without an opt-in and with one.
    rows = re.findall(r"^(sm_\d+) +\S+ +0 +(\S+) +\d+ +(\S+) +(\S+)", text, re.M)
    assert sorted(rows) == [("sm_80", "147,456", "0", "19,456"), ("sm_89", "147,456", "0", "0")]
