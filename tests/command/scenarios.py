"""Steps that several of the command's tests make logs from, and ways to run them."""

import shlex

UNEVALUATED = "the policy could not be evaluated"
GRAPH = (
    "stream s",
    "capture s",
    "launch k stream=s dynamic=256",
    "launch k stream=s dynamic=256",
    "end-capture s g",
    "instantiate e g",
    "replay e times=5",
)
# Every type of record but `measured`.
EVERYTHING = (
    "kernel k name=_Z6reduceIfLi256EEvPT_i static=4096",
    "kernel j name=_Z4gemmIfLi128EEvPT_ registers=64",
    "launch k threads=256 dynamic=49152",
    "opt-in k 65536",
    "launch k threads=256 dynamic=49152 times=3",
    "carveout j 30",
    "launch j threads=256 dynamic=24576 times=7",
    *GRAPH,
)
HOSTILE_NAMES = [
    '=cmd|"/c calc"!A1',
    " +1;@SUM(A1)",
    "</script><img src=x onerror=window.broken=1>",
    "<!--<script>]]>&amp;",
    "a\x1b[2Jb\u202ec\td\uffff",
]


def worker(machine, *steps):
    """A shell command that runs these steps."""
    return shlex.join([str(machine.build.program("run_steps")), *steps])


def run(machine, script, *flags, **options):
    """Runs a shell script under `smemwatch run`."""
    return machine.tool("run", *flags, "--", "sh", "-c", script, gpus="9.0", **options)
