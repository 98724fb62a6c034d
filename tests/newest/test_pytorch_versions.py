"""The real Inductor of several PyTorch versions, on the stand-in driver with fake tensors.

`tools/test newest` installs them. They are too large for the default run.
"""

import sys
from pathlib import Path

import pytest

from harness import ROOT, pick

# own_kernel() needs 245,760 B with five stages, and 196,608 with four. The limit is 232,448.
FIX = "num_stages=4 needs 196,608 B and fits"


@pytest.fixture(params=["2.6.0", "2.11.0", "newest"])
def version(request):
    return request.param


@pytest.fixture
def inductor(machine, version):
    packages = ROOT / f".deps/torch-{version}"
    if not packages.is_dir():
        pytest.skip(f"needs PyTorch {version}")

    def run(call, **settings):
        env = {
            "PYTHONPATH": f"{ROOT / 'tests/python/programs'}:{packages}",
            "TORCHINDUCTOR_CACHE_DIR": str(machine.folder / "inductor"),
        }
        source = f"import fake_inductor\nfake_inductor.{call}"
        done = machine.run(Path(sys.executable), "-Bc", source, env=env, timeout=300, **settings)
        assert "the insides of" not in done.stderr
        return done

    return run


def codes_of(run):
    return sorted(finding["code"] for log in run.logs for finding in log.of("finding"))


def test_a_dropped_config_is_no_error(inductor):
    run = inductor("own_kernel(5, 4)", FAIL_ON="warning")
    assert (run.status, codes_of(run)) == (0, ["config-skipped"]), run.stderr


def test_a_kernel_with_no_config_left_gets_the_stages_that_fit(inductor, version):
    run = inductor("own_kernel(6)")
    status, code = (0, "one-stage-retry") if version == "newest" else (1, "over-device-limit")
    assert (run.status, codes_of(run)) == (status, [code]), run.stderr
    assert FIX in run.stderr
    edited = inductor("own_kernel(4)")
    assert (edited.status, codes_of(edited)) == (0, []), edited.stderr


def test_fix_leaves_inductor_with_the_most_stages_that_fit(inductor):
    run = inductor("own_kernel(6); fake_inductor.show_stages()", FIX="stages", FAIL_ON="error")
    assert (run.status, codes_of(run)) == (0, ["stages-lowered"]), run.stderr
    assert run.printed("stages") == [4]


def test_without_fix_inductor_keeps_its_own_choice(inductor, version):
    run = inductor("own_kernel(5, 3); fake_inductor.show_stages()")
    assert run.printed("stages") == [3]
    if version == "newest":
        assert inductor("own_kernel(6); fake_inductor.show_stages()").printed("stages") == [1]


def test_generated_kernels_are_judged_for_a_target(inductor, machine, version):
    run = inductor("softmax()", TARGETS="t4,rtx4090")
    assert (run.status, "not judged" in run.stderr) == (0, False), run.stderr
    env = {"PYTHONPATH": str(ROOT / f".deps/torch-{version}")}
    flags = ["--targets=rtx4090", "--fail-on=error", f"--python={sys.executable}"]
    kernels = machine.json("scan", machine.folder / "inductor", *flags, env=env)
    assert {verdict for k in kernels for verdict in pick(k["targets"], "verdict")} == {"fits"}
