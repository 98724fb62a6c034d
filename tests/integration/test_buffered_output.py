"""What a program has written to C's and C++'s streams survives when we end it."""

import signal

import pytest

LINES = "".join(f"line {number}\n" for number in range(100))


def run_buffered(machine, meanwhile, **settings):
    program = machine.build.native_binary("tests/programs/buffered")
    run = machine.run(program, machine.build.program("libown.so"), meanwhile, **settings)
    assert (run.stdout, (run.folder / "file.txt").read_text()) == (LINES, LINES), run.stderr
    assert run.stderr.count(LINES) == 1
    return run


@pytest.mark.threaded
@pytest.mark.parametrize(
    ("settings", "status"),
    [
        ({"FAIL_ON": "error"}, 86),
        ({"FAIL_ON": "error", "ACTION": "abort"}, -signal.SIGABRT),
        ({"WARN": "no such level"}, 2),
    ],
    ids=["exit", "abort", "bad setting"],
)
def test_in_each_way_that_we_end_it(machine, settings, status):
    run = run_buffered(machine, "nothing", **settings)
    assert (run.status, "may be lost" in run.stderr) == (status, False)


@pytest.mark.plain_build
@pytest.mark.parametrize("meanwhile", ["holding-locks", "holding-the-list", "filling-a-pipe"])
def test_beside_a_thread_that_is_stuck(machine, meanwhile):
    run = run_buffered(machine, meanwhile, FAIL_ON="error")
    assert (run.status, "may be lost" in run.stderr) == (86, meanwhile == "filling-a-pipe")


def test_a_forked_child_flushes_its_own_files_and_not_its_parents(machine):
    run = run_buffered(machine, "forking", FAIL_ON="error")
    assert (run.status, (run.folder / "child.txt").read_text()) == (86, LINES)
