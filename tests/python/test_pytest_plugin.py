"""Each test that breaks the policy fails, and the others run."""

import importlib.util
import re
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.plain_build

TESTS = """
import ctypes, pytest
own = ctypes.CDLL({library!r})

@pytest.mark.parametrize("round", range(3))
def test_refused(round):
    own.run(65536)

@pytest.mark.parametrize("round", range(3))
def test_too_large_for_a_target(round):
    own.opt_in(131072)
    assert own.run(131072) == 0
    own.opt_in(1024)

@pytest.mark.parametrize("round", range(2))
def test_good(round):
    assert own.run(1024) == 0
"""


def run_tests(machine, *arguments, more="", **options):
    folder = machine.new_folder()
    library = str(machine.build.program("libown.so"))
    (folder / "test_tiles.py").write_text(TESTS.format(library=library) + more)
    command = [Path(sys.executable), "-m", "pytest", "-p", "no:benchmark", *arguments]
    return machine.run(*command, folder=folder, cupti=False, **options)


def needs(*modules):
    for module in modules:
        if not importlib.util.find_spec(module):
            pytest.skip(f"needs {module}")


def failed(run):
    return sorted(re.findall(r"^(?:FAILED|ERROR) \S+::(\w+)", run.stdout, re.M))


@pytest.mark.parametrize("arguments", [[], ["-n2"]], ids=["alone", "xdist"])
def test_every_offender_fails(machine, arguments):
    if arguments:
        needs("xdist")
    run = run_tests(machine, *arguments, FAIL_ON="error", TARGETS="t4")
    assert failed(run) == ["test_refused"] * 3 + ["test_too_large_for_a_target"] * 3
    assert (run.status, "6 failed, 2 passed" in run.stdout) == (86, True)
    assert run.stdout.count("fix: before the launch") >= 3
    named = {f["test"] for log in run.logs for f in log.of("finding") if f["severity"] == "error"}
    assert len(named) == 6


@pytest.mark.parametrize(
    "options",
    [{}, {"FAIL_ON": "error", "preload": []}, {"FAIL_ON": "bad-carveout"}],
    ids=["no policy", "no preload", "another policy"],
)
def test_nothing_fails_without_a_policy_that_is_broken(machine, options):
    run = run_tests(machine, **options)
    assert (run.status, "8 passed" in run.stdout) == (0, True)


def test_a_tests_own_failure_keeps_its_status_and_message(machine):
    more = "def test_own():\n    assert own.run(65536) == 0, 'its own words'\n"
    run = run_tests(machine, "-k", "test_own", more=more, FAIL_ON="error")
    assert (run.status, failed(run)) == (1, ["test_own"])
    assert "its own words" in run.stdout and "[no-opt-in]" in run.stdout


def test_fixture_and_expected_failure_do_not_hide_a_finding(machine):
    more = (
        "@pytest.fixture\ndef tile():\n    own.run(65536)\ndef test_own_fixture(tile): pass\n"
        "@pytest.mark.xfail\ndef test_own_xfail():\n    assert own.run(65536) == 0\n"
    )
    run = run_tests(machine, "-k", "test_own", more=more, FAIL_ON="error")
    assert (run.status, failed(run)) == (86, ["test_own_fixture", "test_own_xfail"])


def test_a_rerun_is_refused_again(machine):
    needs("xdist", "pytest_rerunfailures")
    run = run_tests(machine, "-n1", "--reruns=1", "-k", "refused", FAIL_ON="error")
    assert (run.status, failed(run)) == (86, ["test_refused"] * 3)


def test_a_rerun_that_launches_nothing_does_not_pass_the_run(machine):
    needs("xdist", "pytest_rerunfailures")
    more = "sizes = [1024, 65536]\ndef test_own():\n    own.run(sizes.pop())\n"
    run = run_tests(machine, "-n1", "--reruns=1", "-k", "test_own", more=more, FAIL_ON="error")
    assert (run.status, failed(run)) == (86, [])
    assert "fails this run, though no test is shown as failed" in run.stdout


SUBTESTS = """
import unittest

def test_own(subtests):
    for size in (65536, 1024, 65536):
        with subtests.test(size=size):
            own.run(size)

class TestOwn(unittest.TestCase):
    def test_own(self):
        for size in (65536, 1024, 65536):
            with self.subTest(size=size):
                own.run(size)

def test_mixed(subtests):
    with subtests.test():
        own.run(65536)
    with subtests.test():
        assert False
"""


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="needs pytest 9")
def test_each_subtest_that_offends_fails(machine):
    run = run_tests(machine, "-k", "test_own", more=SUBTESTS, FAIL_ON="error")
    assert (run.status, re.findall(r"^SUBFAILED\(size=(\d+)", run.stdout, re.M)) == (
        86,
        ["65536"] * 4,
    )
    assert run_tests(machine, "-k", "test_mixed", more=SUBTESTS, FAIL_ON="error").status == 1


def test_it_is_registered_once_beside_a_finder_that_asks_importlib(machine):
    (machine.folder / "sitecustomize.py").write_text(
        "import finders; finders.add('asks_importlib')"
    )
    env = {"PYTHONPATH": f"{machine.folder}:{Path(__file__).parent / 'programs'}"}
    run = run_tests(machine, "-k", "refused", env=env, FAIL_ON="error")
    assert (run.status, failed(run)) == (86, ["test_refused"] * 3), run.stderr


def test_an_action_that_is_asked_for_is_taken(machine):
    run = run_tests(machine, FAIL_ON="error", ACTION="exit")
    assert (run.status, "passed" in run.stdout) == (86, False)


def test_each_test_that_triton_refuses_fails(triton):
    more = (
        "import kernels as k\n@pytest.mark.parametrize('round', range(2))\ndef test_own(round):\n"
        "    with pytest.raises(k.triton.OutOfResources):\n"
        "        k.matmul[k.grid](*k.arguments(), 128, 256, 64, num_warps=8, num_stages=5)\n"
    )
    run = run_tests(triton.machine, "-k", "test_own", more=more, env=triton.env, FAIL_ON="error")
    assert (run.status, failed(run)) == (86, ["test_own"] * 2)
