import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.programs import ROOT


def test_a_wheel_holds_every_file_of_the_package(tmp_path):
    pytest.importorskip("setuptools", minversion="77")
    # Building in a copy leaves no litter, and cannot draw on an earlier build's.
    source, package = tmp_path / "source", tmp_path / "source" / "gramtune"
    shutil.copytree(ROOT / "gramtune", package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    expected = {str(file.relative_to(source)) for file in package.rglob("*") if file.is_file()}

    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path]
    subprocess.run([*build, source], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if name.startswith("gramtune/")} == expected
    assert any("/data/" in name for name in expected)
