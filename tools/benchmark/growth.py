"""Times the command on each kind of ordinary input, at a usual size and at ten times that."""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

Record = dict[str, object]
Timer = Callable[[Sequence[str | Path]], tuple[float, float]]


def launch(kernel_id: int, name: str, size: int = 0) -> Record:
    shape = {"kernel": name, "kernel_id": kernel_id, "shape_id": kernel_id, "block": [128, 1, 1]}
    return {"type": "launch", **shape, "static_bytes": 0, "dynamic_bytes": size, "result": 0}


def configs(count: int, first: int = 0) -> Iterator[Record]:
    for index in range(count):
        config = {"BLOCK": first + index, "num_warps": 4, "num_stages": 3}
        yield {"type": "kernel", "kernel_id": index, "name": "matmul", "config": config}
        yield launch(index, "matmul", index)


def other_configs(count: int) -> Iterator[Record]:
    return configs(count, count)


def used_records(count: int) -> Iterator[Record]:
    for index in range(count):
        yield {**launch(index, f"kernel_{index}"), "type": "used", "used_dynamic_bytes": 0}


def processes(count: int) -> Iterator[Record]:
    for index in range(count):
        yield {"type": "process", "format": 1, "pid": index, "rank": index, "started": "today"}
        yield launch(1, "matmul", index % 4)
        yield {"type": "summary", "launches": 1}


def config_keys(count: int) -> Iterator[Record]:
    for index in range(2):
        config = {f"KEY_{key}": index * (key % 2) for key in range(count)}
        yield {"type": "kernel", "kernel_id": index, "name": "matmul", "config": config}
        yield launch(index, "matmul")


# A name, the command's words, the usual size, and what makes each of its logs.
CASES: list[tuple[str, list[str], int, list[Callable[[int], Iterator[Record]]]]] = [
    ("`diff` of one kernel's configs, all changed", ["diff"], 10000, [configs, other_configs]),
    ("`report` of one kernel's configs", ["report"], 30000, [configs]),
    ("JUnit with `used` records", ["report", "--format=junit"], 30000, [used_records]),
    ("`report` of processes", ["report"], 30000, [processes]),
    ("`report` of a config's keys", ["report"], 10000, [config_keys]),
]


def write_log(path: Path, records: Iterable[Record]) -> Path:
    with path.open("w") as log:
        log.write('{"type":"process","format":1}\n')
        log.writelines(json.dumps(record) + "\n" for record in records)
    return path


def print_growth(command: Path, timed: Timer) -> None:
    print("| Input | Count | Time | At ten times the count | Times as long |")
    print("|---|--:|--:|--:|--:|")
    for name, words, count, makers in CASES:
        seconds = []
        for size in (count, 10 * count):
            with tempfile.TemporaryDirectory() as folder:
                logs = [
                    write_log(Path(folder, str(i)), make(size)) for i, make in enumerate(makers)
                ]
                seconds.append(min(timed([command, *words, *logs])[0] for _ in range(3)))
        usual, large = seconds
        print(
            f"| {name} | {count:,} | {usual:.2g} s | {large:.2g} s | {large / usual:.0f} |",
            flush=True,
        )
