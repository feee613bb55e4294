import pytest

from gramtune.report import recordings
from gramtune.report.recordings import link, with_audio
from gramtune.schemas.records import Recording
from tests.report import tasks


@pytest.mark.parametrize(
    ("recording", "url"),
    [
        (Recording("/calls/a #1?.wav"), "file:///calls/a%20%231%3F.wav"),
        (Recording("/calls/a.wav", 3600.25), "file:///calls/a.wav#t=3600.250"),
        (
            Recording("gs://b/é.wav", 1, 2),
            "https://storage.cloud.google.com/b/%C3%A9.wav#t=1.000,3.000",
        ),
    ],
)
def test_links(recording, url):
    assert link(recording) == url


def test_embedding_skips_what_is_gone_and_stops_at_its_limit(tmp_path, monkeypatch, caplog):
    tasks.write_task(tmp_path, [])
    monkeypatch.setattr(recordings, "MOST_EMBEDDED_BYTES", 1)
    locations = [None, str(tmp_path / "gone.wav"), *[str(tmp_path / tasks.RECORDING)] * 2]
    rows = [{"location": each, "offset": 0, "duration": 1, "channel": None} for each in locations]
    found = [(bool(row["link"]), bool(row["embedded"])) for row in with_audio(rows, embed=True)]
    assert found == [(False, False), (True, False), (True, True), (True, False)]
    assert "gone.wav" in caplog.text
