"""A finding names the user's own line, past the runtime's and a library's launchers."""

import pytest

from harness import ROOT, reads_source_lines


@pytest.mark.parametrize(
    ("way", "function"),
    [("runtime", "main"), ("library", "main"), ("namespace", "cutlass_user::launch")],
)
def test_caller_is_past_the_launchers(machine, way, function):
    lines = (ROOT / "tests/programs/launchers.cu").read_text().splitlines()
    [line] = [number for number, text in enumerate(lines, 1) if text.endswith(f"// {way}")]
    caller = machine.run("launchers-shared", way).finding("no-opt-in")["caller"]
    assert caller.startswith(f"{function} (")
    assert caller.endswith(f"(launchers.cu:{line})") or not reads_source_lines()
