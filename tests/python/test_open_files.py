"""What a program has written to Python's files survives when we end it."""

import gzip
import lzma
import signal
import sys
import textwrap
from pathlib import Path

import pytest

pytestmark = pytest.mark.plain_build

LINES = "".join(f"line {number}\n" for number in range(100))
START = """
import ctypes, gc, gzip, io, lzma, os, threading, time
released, held = (kind({library!r}) for kind in (ctypes.CDLL, ctypes.PyDLL))

def write_lines(file):
    for number in range(100):
        print("line", number, file=file)
    return file

def start(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()

kept = write_lines(open("file.txt", "w"))
"""


def run_script(machine, source, python=None, env=None, **settings):
    start = START.format(library=str(machine.build.program("libown.so")))
    options = {"FAIL_ON": "error", **settings, "env": {"PYTHONUNBUFFERED": "", **(env or {})}}
    command = [python or Path(sys.executable), "-c", start + textwrap.dedent(source)]
    return machine.run(*command, **options)


def assert_survived(run, status=86):
    assert (run.status, run.stdout) == (status, LINES), run.stderr
    assert (run.folder / "file.txt").read_text() == LINES


@pytest.mark.parametrize("library", ["released", "held"])
def test_in_each_python_with_and_without_the_gil(machine, any_python, library):
    run = run_script(machine, f"write_lines(None); {library}.run(65536)", any_python)
    assert_survived(run)
    assert "may be lost" not in run.stderr


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        ({"ACTION": "abort"}, -signal.SIGABRT),
        ({"WARN": "no such level"}, 2),
        ({"EMULATE": "b200", "gpus": "8.0"}, 2),
        ({"TRITON": 0}, 86),
    ],
    ids=["abort", "bad setting", "impossible emulation", "python left alone"],
)
def test_in_each_way_that_we_end_it(machine, settings, status):
    assert_survived(run_script(machine, "write_lines(None); held.run(65536)", **settings), status)


def test_after_a_refusal_by_triton(triton):
    source = """
        kept = open("file.txt", "w")
        for number in range(100):
            print("line", number)
            print("line", number, file=kept)
        matmul[grid](*arguments(), 128, 256, 64, num_warps=8, num_stages=5)
    """
    assert_survived(triton.run(source, FAIL_ON="error", env={"PYTHONUNBUFFERED": ""}))


def test_compressed_and_frozen_files_and_a_stdout_of_the_programs_own(machine):
    source = """
        import sys

        class Tee(list):
            write = list.append
            def flush(self):
                os.write(1, "".join(self).encode())

        sys.stdout = write_lines(Tee())
        named = write_lines(gzip.open("a.gz", "wt"))
        given = write_lines(io.TextIOWrapper(lzma.LZMAFile(open("a.xz", "wb"), "w")))
        gc.freeze()
        released.run(65536)
    """
    run = run_script(machine, source)
    assert_survived(run)
    assert gzip.decompress((run.folder / "a.gz").read_bytes()).decode() == LINES
    assert lzma.decompress((run.folder / "a.xz").read_bytes()).decode() == LINES


@pytest.mark.parametrize("end", ["os._exit(0)", "pass"])
def test_a_thread_that_exits_meanwhile_changes_neither_the_output_nor_the_status(machine, end):
    source = """
        class Signalling(io.RawIOBase):
            def flush(self):
                is_flushing.set()
                time.sleep(0.2)  # which lets the main thread run

        is_flushing = threading.Event()
        write_lines(None)
        signalling = Signalling()
        start(released.run, 65536)
        is_flushing.wait()
    """
    run = run_script(machine, textwrap.dedent(source) + end, WARN="no such level")
    assert_survived(run, 2)
    assert "may be lost" not in run.stderr


def test_a_forked_child_flushes_its_own_files_and_not_its_parents(machine):
    source = """
        archive = write_lines(gzip.open("a.gz", "wt"))
        spare = os.open(os.devnull, os.O_RDONLY)
        if not os.fork():
            os.close(spare)  # the child's file gets this number
            own = write_lines(open("child.txt", "w"))
            write_lines(None)
            released.run(65536)
        archive.close()
        raise SystemExit(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    run = run_script(machine, source)
    assert_survived(run)
    assert (run.folder / "child.txt").read_text() == LINES
    assert gzip.decompress((run.folder / "a.gz").read_bytes()).decode() == LINES


def test_a_file_that_is_stuck_holds_up_no_other(machine, fast_clock):
    source = """
        import select
        before = write_lines(open("before.txt", "w"))
        pipe = open(os.pipe()[1], "wb")
        after = write_lines(open("after.txt", "w"))
        start(pipe.write, bytes(1 << 20))
        while select.select([], [pipe], [], 0)[1]:
            pass
        write_lines(None)
        released.run(65536)
    """
    run = run_script(machine, source, **fast_clock(3))
    assert_survived(run)
    assert [(run.folder / name).read_text() for name in ("before.txt", "after.txt")] == [LINES] * 2
    assert "some of the program's output may be lost" in run.stderr


def test_it_ends_though_another_thread_keeps_the_gil(machine, fast_clock):
    """An extension launches from a thread of its own, and waits for it with the GIL."""
    source = """
        libc, thread = ctypes.PyDLL(None), ctypes.c_ulong()
        libc.printf(b"from C")
        libc.pthread_create(ctypes.byref(thread), None, released.run, ctypes.c_long(65536))
        libc.pthread_join(thread, None)
    """
    run = run_script(machine, source, **fast_clock(3))
    assert (run.status, run.stdout) == (86, "from C")
    assert "some of the program's output may be lost" in run.stderr
