"""Installs the project each way that users do, from a copy that is then deleted."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import ROOT


def check(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def checkout(scratch):
    folder = scratch / "checkout"
    ignored = [line.strip("/") for line in (ROOT / ".gitignore").read_text().split()]
    tops = [path.name for path in ROOT.iterdir() if path.name.startswith((".", "build"))]

    def ignore(parent, names):
        return tops + ignored if Path(parent) == ROOT else ["__pycache__"]

    shutil.copytree(ROOT, folder, ignore=ignore)
    yield folder
    shutil.rmtree(folder)


def pip_install(scratch, requirement):
    check(sys.executable, "-m", "venv", scratch / "venv")
    check(scratch / "venv/bin/pip", "install", requirement)
    return scratch / "venv"


@pytest.fixture(scope="session")
def old_toolchain():
    return Path(os.environ.get("OLD_TOOLCHAIN") or pytest.skip("needs micromamba"))


@pytest.fixture(scope="session")
def packages(old_toolchain, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("packages")
    with checkout(scratch) as source:
        (source / ".deps").symlink_to(old_toolchain.parent)
        check(source / "tools/package", scratch / "dist")
    return scratch / "dist"


@pytest.fixture(scope="session")
def by_meson(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("meson")
    with checkout(scratch) as source:
        check("meson", "setup", "build", f"--prefix={scratch / 'prefix'}", cwd=source)
        check("meson", "install", "-C", "build", cwd=source)
    return scratch / "prefix"


@pytest.fixture(scope="session")
def from_git(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("git")
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    with checkout(scratch) as source:
        for words in (["init"], ["add", "."], ["commit", "-m", "all"]):
            check("git", *author, *words, cwd=source)
        return pip_install(scratch, f"git+{source.as_uri()}")


@pytest.fixture(scope="session")
def from_wheel(packages, tmp_path_factory):
    [wheel] = packages.glob("*-py3-none-manylinux_2_28_*.whl")
    return pip_install(tmp_path_factory.mktemp("wheel"), wheel)


@pytest.fixture(scope="session")
def from_tarball(packages, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("tarball")
    [path] = packages.glob("*.tar.gz")
    with tarfile.open(path) as archive:
        archive.extractall(scratch, filter="data")
    [unpacked] = scratch.iterdir()
    return unpacked.rename(scratch / "moved")


@pytest.fixture(scope="session")
def old_programs(old_toolchain, build, tmp_path_factory):
    """The stand-in driver and the test programs, built for glibc 2.28."""
    folder = tmp_path_factory.mktemp("old")
    options = check("meson", "introspect", "--buildoptions", build.folder)
    [headers] = [o["value"] for o in json.loads(options) if o["name"] == "toolkit_include"]
    [compiler] = old_toolchain.glob("bin/*-conda-linux-gnu-gcc")
    flags = ["-Dtests=true", f"-Dtoolkit_include={headers}", "-Dcommand=disabled"]
    check("meson", "setup", folder, ROOT, *flags, env={**os.environ, "CC": str(compiler)})
    check("meson", "compile", "-C", folder, "run_steps")
    return folder


@pytest.fixture
def prefix(request):
    return request.getfixturevalue(request.param)
