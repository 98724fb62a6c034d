"""Hosts that do what a benchmark never does."""

import fcntl
import os

import pytest

from harness import pick, reads_source_lines

REFUSED = "launch k dynamic=65536"


@pytest.mark.no_sanitizer("it follows the stack")
@pytest.mark.parametrize("kib", [132, 144] if os.uname().machine == "aarch64" else [64, 144])
def test_finding_on_a_small_stack(machine, kib):
    run = machine.steps("kernel k", f"threads 1 stack-kib={kib}", REFUSED)
    assert (run.status, run.codes) == (0, ["no-opt-in"])
    if reads_source_lines() and not machine.build.emulator:
        assert run.finding("no-opt-in")["caller"].startswith("launch (kernels.c:")


@pytest.mark.plain_build
def test_fork_while_other_threads_open_libraries(machine):
    machine.needs_standin()
    churn = [f"churn {machine.build.program('libown.so')}", "churn libdw.so.1"]
    # Not exit(), which itself can hang on a lock that dlclose held.
    forks = ["fork", "alarm 900000", REFUSED, "end _exit", "join"] * 80
    run = machine.steps(
        "kernel k", "busy k", *churn, *forks, "calm", LOG_MODE="unique", WARN="none"
    )
    assert [status for status in run.printed("fork") if status] == []
    assert sum(bool(log.summary["refused"]) for log in run.logs) == 80


@pytest.mark.parametrize("settings", [{}, {"DISABLE": 1}], ids=str)
def test_plugin_after_one_that_was_closed(machine, settings):
    machine.needs_standin()
    names = ["twelve", "renamed", "twelve", "renamed"]
    steps = [f"plugin {machine.build.program(f'lib{name}.so')} close=1" for name in names]
    run = machine.steps(*steps, "shell grep -c libcudart /proc/$PPID/maps", **settings)
    assert run.printed("plugin") == [0] * 4
    assert (
        run.stdout
        == machine.steps(*steps, "shell grep -c libcudart /proc/$PPID/maps", preload=[]).stdout
    )


@pytest.mark.parametrize("way", ["dlsym", "resolver"])
@pytest.mark.parametrize("route", ["link", "dlsym", "resolver", "resolver-v1"])
def test_driver_in_two_layers(machine, way, route):
    machine.needs_standin()
    env = {
        "LD_LIBRARY_PATH": str(machine.build.folder / "tests/driver/layered"),
        "STANDIN_FORWARDS": way,
    }
    run = machine.steps(f"route {route}", "kernel k", "launch k times=2", REFUSED, env=env)
    assert (run.status, pick(run.launches, "kernel", "result")) == (0, [("k", 0)] * 2 + [("k", 1)])


@pytest.mark.parametrize("removes", [False, True])
def test_forked_child_keeps_its_settings_and_its_folder(machine, removes):
    machine.needs_standin()
    folder = machine.new_folder()
    (folder / "rules").write_text("no-opt-in k\n")
    (folder / "away").mkdir()
    steps = [
        "kernel k",
        "launch k",
        *["shell rm rules"] * removes,
        "fork",
        "chdir away",
        REFUSED,
        "join 0",
    ]
    run = machine.steps(*steps, folder=folder, SUPPRESS="rules", FAIL_ON="error")
    assert (set(run.printed("fork")), len(run.logs)) == ({0}, 2)


@pytest.mark.no_sanitizer("it has a thread of its own")
@pytest.mark.parametrize("mode", ["all", "unique"])
@pytest.mark.parametrize("where", [[], ["threads 2"]], ids=["main", "others"])
def test_process_ends_with_its_last_thread(machine, mode, where):
    machine.needs_standin()  # the real driver has threads of its own
    if machine.build.emulator:
        pytest.skip("needs a machine of the build's architecture")
    run = machine.steps(
        "kernel k", *where, "launch k times=500", "end pthread_exit", LOG_MODE=mode, timeout=20
    )
    assert (run.status, run.log.summary["launches"]) == (0, 1000 if where else 500)
    assert "kernel 0" in run.stdout


@pytest.mark.threaded
def test_slow_exit_leaves_no_thread_that_ended_unjoined(machine):
    """ThreadSanitizer calls that a leak. Its pause at exit is longer than the writer's period."""
    options = "halt_on_error=1:atexit_sleep_ms=300"
    run = machine.steps("kernel k", "launch k times=10", env={"TSAN_OPTIONS": options})
    assert (run.status, run.log.summary["launches"]) == (0, 10)


@pytest.mark.parametrize("log", ["a.jsonl", "stderr"])
def test_stderr_that_nobody_reads(machine, log):
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    run = machine.steps(
        "kernel k", "many k 50 dynamic=65536", LOG=log, popen={"stderr": writer}, timeout=20
    )
    os.close(reader), os.close(writer)
    assert run.status == 0
    if log != "stderr":
        assert (len(run.codes), run.log.summary["dropped_messages"]) == (50, 50)


@pytest.mark.threaded
def test_launch_that_blocks_under_carveout_stops_no_other(machine):
    machine.needs_standin()
    steps = ["kernel blocking", "kernel k", "aside blocking", "await blocked", "launch k"]
    run = machine.steps(*steps, "shell touch go", "calm", CARVEOUT="*=50", timeout=20)
    assert pick(run.launches, "kernel", "carveout_override") == [("k", 50), ("blocking", 50)]
