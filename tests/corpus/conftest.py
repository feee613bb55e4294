import json

import pytest

from gramtune.files import locate
from gramtune.schemas.task import Corpus


@pytest.fixture
def corpus(tmp_path):
    """Saves a manifest, given as text or as JSON rows."""

    def corpus(content, name="corpus.jsonl", encoding="utf-8", **options):
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        (tmp_path / name).write_bytes(text.encode(encoding))
        return Corpus(manifest=locate(tmp_path / name), **options)

    return corpus
