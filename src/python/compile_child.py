"""Finds the shared memory that Triton's kernels need on other GPUs, or with fewer stages. It runs
in a process of its own, answers one request, and exits. Of a cache entry it reads only the metadata
and the IR, and it leaves no file behind.

The request is a JSON object on stdin:
  trials   a list. Each has `arch`; `entry`, the path of a kernel's metadata, or else `ir` and
           `options`; and, to limit the stages, `stages` and `in_loops`
  workers  how many to compile at once; 1 by default
  enough   a number of bytes: stop after the first trial that needs no more
  path     more folders to import from

Each trial gets a line of JSON on stdout, in any order: `trial`, its index; `shared`, which is -1 if
it is unknown, and then `why_unknown`; `tensor_columns`; `warps`; and `key`, which is equal for the
configs of one kernel.
"""

import sys

if sys.path[:1] == [""]:  # the working folder may be the cache
    del sys.path[0]

import contextlib
import json
import os
import re
import resource
import select
import signal
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SECONDS_PER_COMPILE = 50  # less than child.h gives the callers, so that they learn the reason
LOOP_STAGES = re.compile(r"(?<=tt\.num_stages = )\d+")
# Other options and variables can name code to load, or stand for the GPU of the first compile.
OPTIONS = ["num_warps", "num_ctas", "num_stages", "maxnreg", "enable_fp_fusion", "debug", "clc"]
OPTIONS += ["num_buffers_warp_spec", "num_consumer_groups", "reg_dec_producer", "reg_inc_consumer"]
VARIABLES = ["DISABLE_MMA_V3", "DISABLE_MMA_V5"]
# These would choose another GPU, or have us write over the program's files.
UNSET_VARIABLES = ["TRITON_OVERRIDE_ARCH", "TRITON_REPRODUCER_PATH", "MLIR_DUMP_PATH"]


class Unknown(Exception):
    """Says what is missing."""


class Allocated(Exception):
    """Ends a compile once its shared memory is known."""


def stop_after_allocation(module: Any) -> None:
    """All that follows takes several times as long, and changes no size."""
    from triton._C.libtriton import nvidia

    def stop(manager: Any, *_: Any) -> None:
        try:
            manager.run(module, "smemwatch")
        except TypeError:  # older versions take no name
            manager.run(module)
        raise Allocated

    nvidia.passes.ttgpuir.add_to_llvmir = stop


def version() -> tuple[int, ...]:
    import triton

    return tuple(map(int, re.findall(r"\d+", triton.__version__)[:2]))


def backend_for(arch: int) -> Any:
    from triton.backends.compiler import GPUTarget
    from triton.compiler.compiler import make_backend

    return make_backend(GPUTarget("cuda", arch, 32))


def allocate(source: str, options: dict[str, Any], arch: int) -> tuple[int, int]:
    from triton._C.libtriton import ir
    from triton.backends import compiler

    backend = backend_for(arch)
    language = [compiler.Language.TRITON] if hasattr(compiler, "Language") else []
    stages: dict[str, Any] = {}
    backend.add_stages(stages, backend.parse_options(dict(options)), *language)
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    # The file has no name, so nothing is left if we are killed.
    with tempfile.TemporaryFile("w", encoding="utf-8") as file:
        file.write(source)
        file.flush()
        module = ir.parse_mlir_module(f"/proc/self/fd/{file.fileno()}", context)
    module.context = context
    metadata = dict(options)
    for stage in ("ttir", "ttgir"):
        module = stages[stage](module, metadata)
    stop_after_allocation(module)
    with contextlib.suppress(Allocated):
        stages["llir"](module, metadata)
    shared = module.get_int_attr("ttg.shared" if version() > (3, 2) else "triton_gpu.shared")
    return int(shared), module.get_int_attr("ttg.tensor_memory_size") or 0


def read_source(path: Path, metadata: dict[str, Any]) -> str:
    import triton

    written_by = metadata.get("triton_version")
    if written_by != triton.__version__ and (written_by or version() >= (3, 4)):
        raise Unknown(
            f"Triton {written_by or 'before 3.4'} wrote its cache entry, and "
            f"{sys.executable} has Triton {triton.__version__}"
        )
    # Before 3.4 there is no .source, but the first stage is the same for every GPU.
    source_path = path.with_suffix(".source" if version() >= (3, 4) else ".ttir")
    if not source_path.is_file():
        raise Unknown(f"its cache entry has no source: {source_path} is missing")
    return source_path.read_text(encoding="utf-8")


def safe_options(given: dict[str, Any]) -> dict[str, Any]:
    return {name: given[name] for name in OPTIONS if isinstance(given.get(name), int)}


def read_options(path: Path, metadata: dict[str, Any]) -> dict[str, Any]:
    options = safe_options(metadata)
    # Warp specialisation leaves its total in the metadata.
    later = path.with_suffix(".ttgir")
    text = later.read_text(encoding="utf-8") if later.is_file() else ""
    if warps := re.search(r'\.num-warps" = (\d+)', text):
        options["num_warps"] = int(warps[1])
    return options


def kernel_key(source: str) -> str:
    """Equal for the configs of one kernel: where it is defined, and its arguments' types."""
    place = re.search(r'^#loc = loc\((".*":\d+)', source, re.M)
    arguments = re.search(r"tt\.func public @(.*)", source)
    types = re.findall(
        r"^\w+|(?<=: )(?:!tt\.ptr<\w+>|[a-z]+\d+(?=[ ,)]))", arguments[1] if arguments else ""
    )
    return f"{zlib.crc32(f'{place and place[1]}{types}'.encode()):08x}"


def read_entry(entry: str) -> tuple[str, dict[str, Any]]:
    path = Path(entry)
    if not path.is_file():
        raise Unknown(f"its cache entry is gone: {entry}")
    metadata = json.loads(path.read_text(encoding="utf-8-sig"))
    source, options = read_source(path, metadata), read_options(path, metadata)
    for name in VARIABLES:
        os.environ[name] = "1" if metadata.get(name) in ("1", "true") else "0"
    unnamed = "triton_version" not in metadata
    if unnamed and allocate(source, options, metadata["target"]["arch"])[0] != metadata["shared"]:
        raise Unknown(f"another Triton than that of {sys.executable} wrote its cache entry")
    return source, options


def compile_trial(trial: dict[str, Any]) -> dict[str, Any]:
    if "entry" in trial:
        source, options = read_entry(trial["entry"])
    else:
        source, options = trial["ir"], safe_options(trial["options"])
    if re.search(r'"ttg\.target"|ttg\.target =', source):
        raise Unknown("it is written in Gluon, for one GPU")
    if stages := trial.get("stages"):
        options["num_stages"] = min(stages, options["num_stages"])
    if stages and trial.get("in_loops"):
        source = LOOP_STAGES.sub(lambda own: str(min(stages, int(own[0]))), source)
    shared, columns = allocate(source, options, trial["arch"])
    return {
        "shared": shared,
        "tensor_columns": columns,
        "warps": options["num_warps"],
        "key": kernel_key(source),
        "why_unknown": "",
    }


def unknown(why: object) -> dict[str, Any]:
    words = " ".join(str(why).split())[:500].encode(errors="backslashreplace").decode()
    return {"shared": -1, "tensor_columns": 0, "warps": 0, "key": "", "why_unknown": words}


def answer_trial(trial: dict[str, Any]) -> dict[str, Any]:
    try:
        return compile_trial(trial)
    except Unknown as missing:
        return unknown(missing)
    except Exception as error:
        return unknown(f"Triton could not compile it: {type(error).__name__}: {error}")


def start_worker(trial: dict[str, Any]) -> tuple[int, int]:
    """Each trial has a process, since a pass that does not know the GPU can abort. Returns its pid,
    and the pipe that it answers on."""
    pipe, workers_end = os.pipe()
    if not (pid := os.fork()):
        try:
            signal.alarm(SECONDS_PER_COMPILE)
            os.write(workers_end, json.dumps(answer_trial(trial)).encode())
        finally:
            os._exit(0)
    os.close(workers_end)
    return pid, pipe


def finish_worker(pid: int, pipe: int) -> dict[str, Any]:
    with open(pipe, "rb") as file:
        text = file.read()
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if status == -signal.SIGALRM:
        return unknown(f"Triton did not compile it in {SECONDS_PER_COMPILE} s")
    return dict(json.loads(text)) if text and not status else unknown("Triton crashed on it")


def answers(request: dict[str, Any]) -> Iterator[tuple[int, dict[str, Any]]]:
    trials = request["trials"]
    try:
        for arch in {trial["arch"] for trial in trials}:
            backend_for(arch).hash()  # runs ptxas once, for its version
    except Exception as error:
        why = f"{sys.executable} has no Triton that can compile it ({error})"
        yield from ((index, unknown(why)) for index in range(len(trials)))
        return
    signal.alarm(0)
    waiting = list(enumerate(trials))[::-1]
    running: dict[int, tuple[int, int]] = {}
    pipes = select.poll()
    while waiting or running:
        while waiting and len(running) < request.get("workers", 1):
            index, trial = waiting.pop()
            pid, pipe = start_worker(trial)
            running[pipe] = index, pid
            pipes.register(pipe, select.POLLIN)
        for pipe, _ in pipes.poll():
            pipes.unregister(pipe)
            index, pid = running.pop(pipe)
            yield index, finish_worker(pid, pipe)


def main() -> None:
    # If the caller has been killed, the next answer ends us. Until there is one, the alarm does.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.alarm(2 * SECONDS_PER_COMPILE)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for name in UNSET_VARIABLES:
        os.environ.pop(name, None)
    request = json.loads(sys.stdin.buffer.read())
    sys.path += request.get("path", [])
    with open(os.dup(1), "w", encoding="ascii", buffering=1) as out:
        print(file=out)  # ends any line that was written as Python started
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        for index, answer in answers(request):
            print(json.dumps({"trial": index, **answer}), file=out)
            if request.get("enough") is not None and 0 <= answer["shared"] <= request["enough"]:
                break
    os._exit(0)


if __name__ == "__main__":
    main()
