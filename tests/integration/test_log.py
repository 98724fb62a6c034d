"""The log's records, its modes and its names."""

import os
import random
import re
import socket
import subprocess
import time

import pytest

from harness import Log, pick


def test_records(machine):
    run = machine.steps(
        "kernel k name=_Z6reduceIfLi256EEvPT_ static=4096 registers=40",
        "opt-in k 100001",
        "launch k dynamic=100000 threads=256 blocks=7 times=2",
        "launch k dynamic=100002",
        env={"RANK": "3", "SECRET": "hunter2"},
    )
    process, device, kernel, attribute, launch = run.log.records[:5]
    assert pick([process], "type", "format", "rank", "program") == [("process", 1, 3, "run_steps")]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z", process["started"])
    assert process["settings"]["SMEMWATCH_LOG_MODE"] == "all"
    assert not re.search("hunter2|dynamic=", run.log.path.read_text())
    assert pick([device], "cc", "shared_per_sm_bytes", "max_block_bytes", "reserved_bytes") == [
        ("9.0", 233472, 232448, 1024)
    ]
    assert kernel == {
        "type": "kernel",
        "kernel_id": 1,
        "name": "void reduce<float, 256>(float*)",
        "mangled": "_Z6reduceIfLi256EEvPT_",
        "binary": str(machine.build.program("run_steps")),
        "prebuilt": False,
        "registers": 40,
        "static_bytes": 4096,
        "local_bytes": kernel["local_bytes"] if machine.on_gpu else 0,
        "archs": ["compute_50"],
        "jit": False,
        "config": None,
        "triton": None,
    }
    assert pick([attribute], "requested", "granted", "result") == [(100001, 100001, 0)]
    assert launch.pop("time_ns") > attribute["time_ns"] > 0
    assert launch == {
        "type": "launch",
        "thread": process["pid"],
        "api": "cuLaunchKernel",
        "device": 0,
        "kernel": "reduce<float, 256>",
        "kernel_id": 1,
        "shape_id": 1,
        "grid": [7, 1, 1],
        "block": [256, 1, 1],
        "cluster": [1, 1, 1],
        "captured": False,
        "static_bytes": 4096,
        "dynamic_bytes": 100000,
        "dynamic_limit": 100001,
        "shared_memory_mode": 0 if device["driver"] >= "13.2" else None,
        "allocated_bytes": 105216,
        "carveout_percent": -1,
        "carveout_override": None,
        "cache_config": "none",
        "emulated": False,
        "carveout_bytes": 233472,
        "carveout_source": "model",
        "l1_bytes": 28672,
        "blocks_per_sm": 2,
        "limiter": "shared_memory",
        "result": 0,
        "findings": ["size-rounded", "over-48k"],
    }
    granted = ("allocated_bytes", "carveout_bytes", "l1_bytes", "blocks_per_sm", "limiter")
    assert set(pick(run.launches, *granted)[-1]) == {None}
    summary = run.log.summary
    assert (summary["launches"], summary["refused"], summary["complete"]) == (3, 1, True)
    assert pick(summary["shape_counts"], "dynamic_bytes", "count") == [(100000, 2), (100002, 1)]
    assert summary["finding_counts"] == {"opt-in-too-small": 1, "size-rounded": 2, "over-48k": 2}


@pytest.mark.gpu
def test_random_launches_get_the_carveout_that_cupti_sees(machine):
    draw = random.Random(2)
    steps = []
    for number in range(24):
        static = draw.choice([0, 0, 16, 112, 4096, draw.randrange(1, 3072) * 16])
        registers = draw.choice([0, 24, 40, 64, 72, 96, 128, 168, 255])
        handle = draw.choice(["function", "kernel"])
        steps += [f"kernel k name=k{number} static={static} registers={registers} as={handle}"]
        steps += [f"opt-in k {232448 - static}"]
        for _ in range(200):
            hint = draw.choice(["carveout k -1", f"carveout k {draw.randrange(101)}", "cache k 0"])
            cache = f"{draw.choice(['cache k', 'context-cache'])} {draw.randrange(4)}"
            threads = draw.randint(1, min(1024, 65536 // max(registers, 1) // 128 * 128))
            dynamic = draw.randint(0, 232448 - static) >> draw.randrange(19)
            attribute = f"carveout={draw.randrange(101)}" * (draw.random() < 0.1)
            steps += [draw.choice([hint, hint, cache])]
            steps += [f"launch k threads={threads} dynamic={dynamic} {attribute}"]
    run = machine.steps(*steps, WARN="none")
    assert run.printed("launch") == [0] * 4800
    assert len(set(pick(run.launches, "carveout_bytes"))) == 9


@pytest.mark.parametrize(("mode", "launches", "attributes"), [("sync", 8, 5), ("unique", 3, 1)])
def test_modes(machine, mode, launches, attributes):
    run = machine.steps(
        "kernel k",
        "launch k times=5 opt-in=1024",
        "launch k dynamic=128 blocks=9",
        "launch k dynamic=2048 times=2",
        LOG_MODE=mode,
    )
    assert (len(run.launches), len(run.log.of("attribute"))) == (launches, attributes)
    assert pick(run.log.summary["shape_counts"], "count") == [5, 1, 2]
    assert pick(run.log.summary["attribute_counts"], "count") == [5]


def test_shapes_past_the_bound_are_still_judged_logged_and_counted(machine):
    run = machine.steps("kernel k", "launch k times=17000 vary=1", "launch k dynamic=65536")
    summary = run.log.summary
    assert len(run.launches) == summary["launches"] == 17001
    assert sum(pick(summary["shape_counts"], "count")) + summary["other_launches"] == 17001
    assert summary["other_launches"] > 0
    assert pick(run.launches, "shape_id", "findings")[-1] == (None, ["no-opt-in"])
    assert len(set(pick(run.launches, "dynamic_bytes"))) == 17001


def test_repeats_of_many_shapes_each_keep_their_own_fields(machine):
    run = machine.steps("kernel k", *["launch k times=600 vary=1"] * 3, cupti=False)
    shapes = run.log.summary["shape_counts"]
    assert pick(shapes, "count") == [3] * 600
    for launch, shape in zip(run.launches, shapes * 3, strict=True):
        assert {**launch, "count": 3}.items() >= shape.items()


@pytest.mark.parametrize("destination", ["stderr", "/dev/stderr"])
def test_log_on_stderr_keeps_what_is_there(machine, destination):
    path = machine.folder / "stderr"
    path.write_text("earlier\n")
    with path.open("a") as stderr:
        run = machine.steps(
            "kernel k", "launch k times=600", LOG=destination, popen={"stderr": stderr}
        )
    lines = path.read_text().splitlines()
    assert (lines[0], run.logs) == ("earlier", [])
    assert sum(line.startswith('{"type":"launch"') for line in lines) == 600


def test_log_off(machine):
    run = machine.steps("kernel k", "launch k dynamic=65536 times=2", LOG="off")
    assert list(run.folder.iterdir()) == []
    assert run.stderr.endswith("2 launches (2 refused); errors: 2 no-opt-in; no log\n")


def test_placeholders(machine):
    env = {"OMPI_COMM_WORLD_RANK": "5", "SLURM_PROCID": "9"}
    run = machine.steps("kernel k", "launch k", LOG="a.%h.%r.%p.%%.jsonl", env=env)
    assert run.log.path.name == f"a.{socket.gethostname()}.5.{run.log.records[0]['pid']}.%.jsonl"
    assert run.stderr.endswith(f"log: {run.log.path}\n")


def test_pid_path_replaces_nothing_and_follows_no_symlink(machine):
    plant = "echo kept > victim; ln -s victim smemwatch.$PPID.jsonl; : > smemwatch.$PPID.1.jsonl"
    run = machine.steps(f"shell {plant}", "kernel k", "launch k", cupti=False)
    assert (run.folder / "victim").read_text() == "kept\n"
    [path] = run.folder.glob("smemwatch.*.2.jsonl")
    assert Log(path).summary["launches"] == 1


def test_fixed_path_is_replaced_unless_a_live_process_holds_it(machine):
    folder = machine.new_folder()
    (folder / "a.jsonl").write_text('{"type":"process","format":1}\n' * 100)
    steps = ["run_steps", "kernel first", "launch first", "pause"]
    with machine.start(steps, folder, LOG="a.jsonl") as holder:
        holder.stdout.readline()
        machine.steps("kernel second", "launch second", LOG="a.jsonl", folder=folder)
        holder.communicate(b"\n")
    assert pick(Log(folder / "a.jsonl").of("launch"), "kernel") == ["first"]
    [other] = folder.glob(f"a.{socket.gethostname()}.*.jsonl")
    assert pick(Log(other).of("launch"), "kernel") == ["second"]


def test_cuda_without_a_launch_is_said(machine):
    run = machine.steps("kernel k")
    assert (run.logs, run.stderr.count("\n")) == ([], 1)
    assert "no kernel launch was seen" in run.stderr


def test_summary_table_and_none(machine):
    steps = ["kernel k", "launch k dynamic=128", "launch k dynamic=256 times=1200"]
    table = machine.steps(*steps, "launch k threads=2048", SUMMARY="table", WARN="none").stderr
    assert [line.split()[:6] for line in table.splitlines()[2:5]] == [
        ["1", "2,048", "0", "0", "-", "-"],
        ["1,200", "128", "0", "256", "1,280", "65,536"],
        ["1", "128", "0", "128", "1,152", "32,768"],
    ]
    assert machine.steps(*steps, SUMMARY="none").stderr == ""


NAMES = {
    "quotes": b'a"b\\c',
    "escapes": b"\x1b[2J\x07\r\nsmemwatch:\xc2\x9b",
    "invalid-utf8": b"\xff\xfe\xc3",
    "long": b"k" * 102400,
    "long-escaped": b"\x01" * 200,
    "long-mangled": b"_Z1kI" + b"1aIiE" * 20000 + b"Evv",
    "deep-mangled": b"_Z1kI" + b"P" * 100000 + b"iEvv",
    "exponential": b"_Z1k1aIiiE" + b"".join(b"S_IS%d_S%d_E" % (n, n) for n in range(10)),
}


@pytest.mark.parametrize("kind", NAMES)
def test_any_name_gives_valid_json_and_a_clean_terminal(machine, kind):
    machine.needs_standin()
    name = NAMES[kind]
    run = machine.steps(b"kernel k name=" + name, "launch k dynamic=65536 times=2", SUMMARY="table")
    assert run.log.of("kernel")[0]["mangled"] == name.decode(errors="backslashreplace")
    first, second = pick(run.launches, "kernel")
    assert first == second
    assert len(first) <= 240
    assert all(letter == "\n" or letter.isprintable() for letter in run.stderr)
    assert (
        len(re.findall(r"^(?!    \S)(?=.)", run.stderr, re.MULTILINE)) == 7
    )  # wrapped lines aside
    subprocess.run(["jq", "-e", ".type", run.log.path], check=True, capture_output=True)


@pytest.mark.plain_build
def test_name_past_1024_characters_is_demangled(machine):
    name = "_Z1kI" + "".join(f"9argument{n % 10}" for n in range(200)) + "Evv"
    run = machine.steps(f"kernel k name={name}", "launch k")
    assert run.log.of("kernel")[0]["name"].startswith("void k<argument0, argument1, ")
    assert run.launches[0]["kernel"] == "k<...>"


def test_times_are_nanoseconds_since_the_start(machine):
    before = time.monotonic_ns()
    run = machine.steps("kernel k", "launch k times=3", "shell sleep 0.2", "launch k", cupti=False)
    *_, earlier, later = pick(run.launches, "time_ns")
    assert 0 < earlier < later - 200_000_000 < time.monotonic_ns() - before - 200_000_000


@pytest.mark.parametrize("mode", ["all", "sync"])
def test_times_agree_with_the_programs_own_clock(machine, mode):
    timed = ["clock-us", "launch k", "clock-us"]
    pauses = ["0", "0.01", "0.15", "0", "0.03"]  # the log's writer wakes every 0.1 s
    steps = [step for pause in pauses for step in (*timed, f"shell sleep {pause}")]
    run = machine.steps("kernel k", "launch k times=3", *steps, LOG_MODE=mode, cupti=False)
    clock = run.printed("clock-us")
    logged = [ns / 1000 for ns in pick(run.launches, "time_ns")[3:]]
    # The two clocks start apart. One offset must put every launch between its two readings.
    least = max(before - us for before, us in zip(clock[::2], logged, strict=True))
    most = min(after - us for after, us in zip(clock[1::2], logged, strict=True))
    assert least <= most + 20


def test_file_that_is_no_log_is_not_replaced(machine):
    folder = machine.new_folder()
    theirs = '{"type":"process","name":"theirs"}\n'
    (folder / "data.jsonl").write_text(theirs)
    run = machine.steps("kernel k", "launch k", LOG="data.jsonl", folder=folder)
    [ours] = folder.glob("data.*.jsonl")
    assert (folder / "data.jsonl").read_text() == theirs
    assert f"is not a log and is left as it is; logging to {ours}" in run.stderr
    assert Log(ours).summary["launches"] == 1


def test_replaced_log_keeps_its_mode_and_its_other_link(machine):
    run = machine.steps("kernel k", "launch k", LOG="a.jsonl")
    log, saved = run.log.path, run.folder / "saved"
    log.chmod(0o600)
    os.link(log, saved)
    machine.steps("kernel k", "launch k times=2", LOG="a.jsonl", folder=run.folder)
    assert [Log(path).summary["launches"] for path in (saved, log)] == [1, 2]
    assert log.stat().st_mode & 0o777 == 0o600
