"""A kernel that faults is never passed over, and shared memory is not acquitted of it."""

import pytest

from harness import pick

FAULT = ["kernel bad touches=1", "launch bad dynamic=100 touch=4096"]


def fault_of(machine, *steps, **options):
    return machine.steps(*steps, cupti=False, **options)


@pytest.mark.parametrize("old_driver", [False, True])
@pytest.mark.parametrize(
    "then",
    [["sync"], ["sleep 300"], ["sync", "launch bad", "launch bad"], ["sleep 300", "reset 0"]],
    ids=["at a wait", "at exit", "at a launch", "at a reset"],
)
def test_it_is_reported_once(machine, then, old_driver):
    run = fault_of(machine, *FAULT, *then, old_driver=old_driver)
    run.says(
        "kernel-fault",
        "a kernel faulted with error 700 (CUDA_ERROR_ILLEGAL_ADDRESS)",
        "cannot know which",
        "bad: 100 dynamic + 0 static B",
        "smemwatch run --bounds all",
    )
    assert (run.status, run.finding("kernel-fault")["kernel"]) == (0, None)
    assert "no findings" not in run.stderr
    assert run.stdout == fault_of(machine, *FAULT, *then, old_driver=old_driver, preload=[]).stdout


def test_it_is_logged_before_the_program_can_abort(machine):
    assert fault_of(machine, *FAULT, "sync", "end abort").codes == ["kernel-fault"]


def test_later_refusal_points_to_it(machine):
    run = fault_of(machine, *FAULT, "sync", "launch bad dynamic=100")
    run.says("other-cause", "because an earlier kernel faulted", "see the finding kernel-fault")
    assert run.codes == ["kernel-fault", "other-cause"]
    assert "not why" not in run.stderr and "within the kernel's limit" not in run.stderr


def test_launches_with_shared_memory_come_first(machine):
    steps = ["kernel early static=64", "kernel plain", "kernel none touches=1", "launch early"]
    steps += ["launch plain times=100", "launch none touch=4096", "sync"]
    message = fault_of(machine, *steps, LOG_MODE="unique").finding("kernel-fault")["message"]
    assert [line.split(":")[0].strip() for line in message.splitlines()[2:]] == [
        "early",
        "none",
        "plain",
    ]


def test_kernels_of_a_replay_are_suspects(machine):
    steps = ["kernel bad touches=1", "stream s", "capture s", "launch bad touch=4096 stream=s"]
    run = fault_of(machine, *steps, "end-capture s g", "instantiate e g", "replay e", "sync")
    run.says("kernel-fault", "bad: 0 dynamic")


@pytest.mark.parametrize("then", ["sync", "sleep 300"])
def test_it_fails_a_policy(machine, then):
    run = fault_of(machine, *FAULT, then, FAIL_ON="error")
    assert (run.status, run.log.summary["finding_counts"]["kernel-fault"]) == (86, 1)


def test_misaligned_address_is_not_about_size(machine):
    run = fault_of(machine, "kernel k touches=1 fault=716", "launch k dynamic=64 touch=64", "sync")
    run.says("kernel-fault", "error 716", "about alignment, and not size", "k: 64 dynamic")
    assert "--bounds" not in run.stderr and "too few" not in run.stderr


def test_launch_inside_its_padding_does_not_fault(machine):
    run = machine.steps("kernel k touches=1", "launch k dynamic=100 touch=128", "sync")
    assert (pick(run.launches, "result"), run.printed("sync"), run.codes) == ([0], [0], [])
