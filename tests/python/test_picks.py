"""A report marks the config that an autotuner picked, and folds the others into a line."""

import pytest

from harness import pick

pytestmark = pytest.mark.plain_build

# The first config is refused. Of the others, the benchmark prefers the one at BEST[0].
TUNED = """
    kernel = triton.autotune(
        [config(128, 256, 64, 8, stages) for stages in (5, 4, 3)], key=["size"]
    )(matmul)
    launches, BEST = [], [1]

    def benchmark(launch, **_):
        launch()
        launches.append(1)
        return [float(len(launches) % 2 == BEST[0])] * 3

    kernel.do_bench = benchmark
    kernel[grid](*arguments())
"""


def outcomes(triton, run):
    assert run.status == 0, run.stderr
    rows = triton.json("report", run.log.path)["shapes"]
    return {row["config"]["num_stages"]: row["tuning"] for row in rows}


def test_the_pick_is_marked_and_the_others_are_one_line(any_triton):
    run = any_triton.run(TUNED)
    assert outcomes(any_triton, run) == {3: "picked", 4: "lost"}
    text = any_triton.tool("report", run.log.path).stdout
    assert (
        "the autotuner picked matmul [num_stages=3] out of 3 configs, and dropped 1 that did not "
        "fit, which is harmless\n"
    ) in text
    assert text.count("[over-48k]") == 1 and "matmul [num_stages=3] (picked)\n" in text
    assert "num_stages=4" not in text and "config-skipped" not in text
    whole = any_triton.tool("report", run.log.path, "--all").stdout
    assert whole.count("[over-48k]") == 2 and "matmul [num_stages=4]\n" in whole


def test_a_note_that_fails_the_policy_is_not_folded(triton):
    log = triton.run(TUNED).log.path
    text = triton.tool("report", log, "--fail-on=config-skipped,over-48k", status=86).stdout
    assert (text.count("[config-skipped]"), text.count("[over-48k]")) == (1, 2)


def test_a_config_that_a_later_tuning_picks_has_not_lost(triton):
    """The second tuning loads no kernel, since it reuses those of the first."""
    run = triton.run(TUNED + "    BEST[0] = 0\n    kernel[grid](*arguments()[:3], 256)")
    assert outcomes(triton, run) == {3: "picked", 4: "picked"}


def test_nothing_has_lost_where_the_pick_was_never_logged(triton):
    run = triton.run(TUNED + "    os._exit(0)", cupti=False)
    assert outcomes(triton, run) == {3: None, 4: None}


def test_a_pick_is_logged_at_the_next_load_and_not_by_a_forked_child(triton):
    source = """
    if not os.fork():
        raise SystemExit
    os.wait()
    matmul[grid](*arguments(), 64, 64, 32)
    os._exit(0)
    """
    run = triton.run(TUNED + source, cupti=False)
    assert len(run.logs) == 1
    assert [
        entry.endswith("matmul.json") for entry in pick(run.log.of("picked"), "cache_entry")
    ] == [True]
