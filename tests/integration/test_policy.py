"""SMEMWATCH_FAIL_ON, its actions, and bad settings."""

import signal

import pytest

FAULTY = ("kernel k", "launch k", "launch k dynamic=49153", "launch k")


def test_without_a_policy_nothing_changes(machine):
    watched, bare = machine.steps(*FAULTY), machine.steps(*FAULTY, preload=[])
    assert (watched.status, watched.stdout) == (bare.status, bare.stdout)
    assert watched.printed("launch") == [0, 1, 0]


@pytest.mark.parametrize("linkage", ["static", "shared"])
def test_program_that_ignores_its_error_fails(machine, linkage):
    program = machine.nvcc_program("reduce", linkage)
    assert machine.run(program, 45056, FAIL_ON="no-opt-in").status == 0
    run = machine.run(program, 45057, FAIL_ON="no-opt-in")
    assert (run.status, run.codes) == (86, ["no-opt-in"])


@pytest.mark.parametrize(("action", "status"), [("exit", 7), ("abort", -signal.SIGABRT)])
def test_action_stops_at_once_with_the_log_complete(machine, action, status):
    run = machine.steps(*FAULTY, FAIL_ON="No_Opt_In", ACTION=action, EXIT_CODE=7)
    assert (run.status, run.codes, run.log.summary["launches"]) == (status, ["no-opt-in"], 2)
    assert run.printed("launch") == [0]
    assert "no-opt-in fails this run" in run.stderr


@pytest.mark.parametrize(("own", "status"), [(0, 86), (256, 86), (3, 3)])
@pytest.mark.parametrize("how", ["exit", "quick_exit", "_exit", "_Exit"])
def test_defer_replaces_only_a_status_of_0(machine, how, own, status):
    steps = ["at-exit", *FAULTY, f"end {how} {own}"]
    run = machine.steps(*steps, FAIL_ON="error", ACTION="defer")
    assert (run.status, run.printed("launch")) == (status, [0, 1, 0])
    assert run.printed("cleaned-up") == ([0] if how in ("exit", "quick_exit") else [])
    assert run.log.summary["launches"] == 3


@pytest.mark.parametrize(
    ("policy", "steps", "status"),
    [
        ("no-opt-in", ["launch k dynamic=300000"], 86),
        ("no-opt-in", ["opt-in k 300000", "launch k dynamic=300000"], 86),
        ("no-opt-in", ["opt-in k 65536", "launch k dynamic=300000"], 0),
        ("no-opt-in", ["launch k threads=2048"], 0),
        ("error", ["opt-in k 300000"], 0),
        ("warning", ["opt-in k 300000"], 86),
        ("warning", ["launch k threads=2048"], 86),
        ("warning", ["opt-in k 65536", "launch k dynamic=65536"], 0),
        ("size-rounded, over-48k", ["opt-in k 65536", "launch k dynamic=65536"], 86),
    ],
)
def test_what_a_policy_covers(machine, policy, steps, status):
    assert machine.steps("kernel k", *steps, FAIL_ON=policy).status == status


@pytest.mark.parametrize(
    ("level", "count"), [("note", 3), ("warning", 2), ("error", 1), ("none", 0)]
)
def test_warn_limits_what_is_printed_but_not_the_log(machine, level, count):
    steps = ["kernel k", "launch k dynamic=1", "opt-in k 300000", "launch k dynamic=65536"]
    run = machine.steps(*steps, WARN=level)
    assert (run.stderr.count("]\n"), len(run.log.of("finding"))) == (count, 3)


def test_policy_acts_with_nothing_printed_or_logged(machine):
    run = machine.steps(*FAULTY, FAIL_ON="error", WARN="none", SUMMARY="none", LOG="off")
    assert run.status == 86
    assert run.stderr.count("\n") == 1


@pytest.mark.parametrize("setting", [{"FAIL_ON": "no-optin"}, {"FAILON": "error"}, {"WARN": "x"}])
def test_bad_setting_ends_a_cuda_program_and_no_other(machine, setting):
    run = machine.steps(*FAULTY, **setting)
    assert (run.status, run.stdout, run.logs) == (2, "", [])
    assert f"SMEMWATCH_{next(iter(setting))}" in run.stderr
    other = machine.run("bare_host", **setting)
    assert (other.status, other.stderr) == (0, "")


def test_unknown_name_gets_one_warning(machine):
    run = machine.steps("kernel k", "launch k", LOGMODE="sync")
    assert (run.status, run.stderr.count("did you mean SMEMWATCH_LOG_MODE?")) == (0, 1)


def test_off_switch(machine):
    run = machine.steps("route resolver", *FAULTY, DISABLE=1, FAIL_ON="error")
    assert (run.status, run.stderr, run.logs, run.printed("launch")) == (0, "", [], [0, 1, 0])
