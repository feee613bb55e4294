"""A release that was published once opens in every later version. Never remake these archives."""

import shutil
from pathlib import Path

import gramtune
from gramtune.schemas.manifest import FORMAT_VERSION
from gramtune.storage.release import open_release


def test_a_release_of_every_format_version_opens_whole(tmp_path):
    for version in range(1, FORMAT_VERSION + 1):
        out = tmp_path / str(version)
        shutil.unpack_archive(Path(__file__).parent / f"formats/version-{version}.zip", out)
        open_release(out).verify()

        result = gramtune.Recognizer.load(out).recognize_nbest([("york", -0.5), ("fork", -2)])
        assert (result.meaning, result.accepted) == ({"city": "York"}, True)
        assert all(file.exists() for file in gramtune.export(out, tmp_path / f"export-{version}"))
        gramtune.write_report(out, tmp_path / "report.html")
        assert "York" in (tmp_path / "report.html").read_text()
