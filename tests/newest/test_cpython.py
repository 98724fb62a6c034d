"""CPython's own tests give the same results with and without the preload.

`tools/test newest` installs them for the system's Python. They take too long for the default run.
"""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

MODULES = ["test_import", "test_importlib", "test_site", "test_subprocess"]


@pytest.fixture(params=["/usr/bin/python3", sys._base_executable], ids=["system", "ours"])
def python(request):
    path = Path(request.param)
    if not path.exists() or subprocess.run([path, "-c", "import test.test_site"]).returncode:
        pytest.skip(f"needs CPython's tests for {path}")
    return path


def results_of(machine, python, module, **options):
    arguments = ["-m", "test", "--junit-xml=results.xml", module]
    run = machine.run(python, *arguments, timeout=1200, **options)
    cases = ElementTree.parse(run.folder / "results.xml").iter("testcase")
    outcomes = ("error", "failure", "skipped")
    return {
        (case.get("name"), *(part.tag for part in case if part.tag in outcomes)) for case in cases
    }


@pytest.mark.parametrize("module", MODULES)
def test_the_results_are_the_same(machine, python, module):
    bare = results_of(machine, python, module, preload=[])
    # With a setting, a fork does more.
    ours = results_of(machine, python, module, FAIL_ON="error")
    assert len(bare) > 20
    assert ours == bare
