"""The package that remote workers install, made from the gramtune that is running."""

import shutil
from importlib import metadata
from pathlib import Path

import gramtune


def write_setup_file(folder: Path) -> Path:
    """Lay out a source tree for Beam's `--setup_file`.

    An installed wheel has no setup.py, so this writes one from the installation's metadata.
    """
    package = Path(gramtune.__file__).parent
    shutil.copytree(package, folder / "gramtune", ignore=shutil.ignore_patterns("__pycache__"))
    requirements = [line for line in metadata.requires("gramtune") or [] if "extra ==" not in line]
    arguments = {
        "name": "gramtune",
        "version": metadata.version("gramtune"),
        "install_requires": requirements,
        "packages": ["gramtune"],
        "package_data": {"gramtune": ["**/*"]},
    }
    (folder / "README").write_text("gramtune, packaged for remote workers.\n")
    setup_file = folder / "setup.py"
    setup_file.write_text(f"from setuptools import setup\n\nsetup(**{arguments!r})\n")
    return setup_file
