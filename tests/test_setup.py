"""What `make` does before anything is installed, and what an installation brings along."""

import ast
import inspect
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

import fer
from tests.conftest import REPOSITORY

VERSION = (REPOSITORY / ".python-version").read_text().strip()
PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]


@pytest.fixture
def make(tmp_path):
    """Runs make in a bare clone, on a machine whose `python3` is some other version."""
    for name in "Makefile", ".python-version", "pyproject.toml", "constraints.txt":
        shutil.copy(REPOSITORY / name, tmp_path)
    other_python(tmp_path / "bin/python3")
    (tmp_path / "bin/cat").symlink_to(shutil.which("cat"))

    def run(*arguments):
        command, path = [shutil.which("make"), *arguments], {"PATH": str(tmp_path / "bin")}
        return subprocess.run(command, cwd=tmp_path, env=path, capture_output=True, text=True)

    return run


def other_python(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("#!/bin/sh\necho Python 3.99.0\n")
    path.chmod(0o755)


@pytest.fixture
def foreign_venv(tmp_path):
    other_python(tmp_path / ".venv/bin/python")
    for name in "pyvenv.cfg", "installed":
        (tmp_path / ".venv" / name).touch()
    return tmp_path / ".venv"


def test_without_the_right_python_one_line_says_how_to_get_it(make, foreign_venv):
    done = make("demo")
    (line,) = (done.stdout + done.stderr).splitlines()
    assert done.returncode
    assert f"uv python install {VERSION}" in line
    assert (foreign_venv / "installed").exists()


def test_another_pythons_venv_is_rebuilt_once(make, foreign_venv, tmp_path):
    (tmp_path / f"bin/python{VERSION}").symlink_to(sys.executable)
    assert "pip install" in make("--dry-run", "test").stdout
    assert make(".venv/pyvenv.cfg").returncode == 0
    version = subprocess.check_output([foreign_venv / "bin/python", "--version"], text=True)
    assert version.startswith(f"Python {VERSION}.")
    (foreign_venv / "installed").touch(exist_ok=False)
    assert make("--question", ".venv/installed").returncode == 0


def names(requirements):
    return {re.sub(r"[_.]", "-", re.match(r"[\w.-]+", line)[0]).lower() for line in requirements}


def test_every_library_that_the_source_uses_is_declared():
    imported = {"pip"}  # run as a program
    for file in REPOSITORY.glob("fer/**/*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            match node:
                case ast.Import([ast.alias(module), *_]) | ast.ImportFrom(module):
                    imported.add(module.partition(".")[0])
    extras = PROJECT["optional-dependencies"]
    declared = names(PROJECT["dependencies"] + extras["dask"] + extras["onnx"])
    owners = packages_distributions()
    libraries = imported - sys.stdlib_module_names - {"fer"}
    assert {module for module in libraries if not names(owners[module]) & declared} == set()


def test_the_api_can_be_inspected_before_anything_is_loaded():
    assert list(inspect.signature(fer.load).parameters) == ["folder"]
