import pytest

from gramtune.jobs import decoding
from tests.pipelines import logged, spoken
from tests.pipelines.commands import Finished, run


def finish(task):
    assert run(task, task.parent / "out") == 0
    return Finished(task, task.parent / "out")


@pytest.fixture(scope="session")
def on_lists(tmp_path_factory):
    task = logged.write_task(tmp_path_factory.mktemp("logged"), logged.rows(120))
    task.write_text(logged.TASK.replace("[0, 5]", "[5]"))
    return finish(task)


@pytest.fixture(scope="session")
def on_audio(tmp_path_factory, shared_data):
    return finish(spoken.write_task(tmp_path_factory.mktemp("spoken"), shared_data))


@pytest.fixture
def decoded(monkeypatch):
    """The cache keys of the batches that this process decodes with the wide search."""
    keys, remembered = [], decoding.remembered

    def noting(job, name, hear):
        return remembered(job, name, lambda: keys.append(name) or hear())

    monkeypatch.setattr(decoding, "remembered", noting)
    return keys
