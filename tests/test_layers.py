import re
from pathlib import Path

import gramtune

PACKAGE = Path(gramtune.__file__).parent


def test_only_three_folders_import_beam():
    importers = {
        file.relative_to(PACKAGE).parts[0]
        for file in PACKAGE.rglob("*.py")
        if re.search(r"^\s*(import|from) apache_beam", file.read_text(), re.MULTILINE)
    }
    assert importers == {"pipelines", "transforms", "runners"}


def test_every_public_name_can_be_imported():
    assert all(callable(getattr(gramtune, name)) for name in gramtune.__all__)
