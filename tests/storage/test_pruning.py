from datetime import timedelta

import pytest

from gramtune.errors import InputError
from gramtune.storage import pruning
from gramtune.storage.cache import Cache, key
from gramtune.storage.pruning import prune
from gramtune.storage.releases import Releases
from tests.storage.jobs import current_word, draft_release, everything, publish, put

AT_ONCE = timedelta(seconds=-5)


def test_the_current_and_newest_releases_stay_with_their_cache(any_folder):
    releases = Releases(any_folder)
    ids = [publish(any_folder, word) for word in ("one", "two", "three", "four")]
    releases.promote(ids[0])
    pruned = prune(releases, keep=1)
    assert (pruned.releases, pruned.cache_entries) == (ids[1:3], 2)
    assert releases.ids() == [ids[0], ids[3]]
    assert Cache(any_folder).keys("words") == {key("one"), key("four")}
    assert not (any_folder / "releases" / ids[1]).exists()
    assert releases.rollback().id == ids[3]
    prune(releases, keep=0)
    assert (releases.ids(), current_word(any_folder)) == ([ids[3]], "four")


def test_a_run_in_progress_keeps_its_draft_and_the_whole_cache(any_folder):
    releases = Releases(any_folder)
    publish(any_folder, "one")
    manifest = draft_release(any_folder, "two")
    assert prune(releases, keep=0).in_progress == [manifest.id]
    releases.seal(manifest.id, manifest)
    assert prune(releases, keep=0).releases == []
    assert Cache(any_folder).keys("words") == {key("one"), key("two")}
    releases.publish(manifest)
    assert current_word(any_folder) == "two"


def test_failed_and_abandoned_runs_leave_nothing(any_folder):
    releases = Releases(any_folder)
    publish(any_folder, "one")
    before = everything(any_folder)
    failed, killed = draft_release(any_folder, "two"), draft_release(any_folder, "three")
    releases.abandon(failed.id)
    assert prune(releases).drafts == [failed.id]
    assert prune(releases, abandoned_after=AT_ONCE).drafts == [killed.id]
    assert everything(any_folder) == before


def test_other_peoples_files_stay(any_folder):
    old, draft = publish(any_folder, "one"), draft_release(any_folder, "two").id
    foreign = {
        "notes.txt",
        "cache/notes.txt",
        f"cache/words/{key('a hash, but not ours')}",
        "releases/v1/manifest.json",
        "releases/20200101-000000-000000-abcd/notes.txt",
        "releases/20200101-000000-000000-ffff/manifest.json",
        f"releases/{old}/graphs/notes.txt",
        f"releases/{draft}/graphs/notes.txt",
    }
    for name in foreign:
        put(any_folder / name, b"mine")
    publish(any_folder, "three")
    pruned = prune(Releases(any_folder), keep=0, abandoned_after=AT_ONCE)
    assert (pruned.releases, pruned.drafts) == ([old], [draft])
    assert foreign <= everything(any_folder)
    assert not (any_folder / "releases" / old / "graphs/fanout-0/words.txt").exists()


def test_a_release_that_is_being_removed_cannot_be_promoted(tmp_path, monkeypatch):
    publish(tmp_path, "one"), publish(tmp_path, "two")
    monkeypatch.setattr(pruning, "_remove", lambda releases, id, files: releases.promote(id))
    with pytest.raises(InputError, match="has pruned"):
        prune(Releases(tmp_path), keep=1)
    assert current_word(tmp_path) == "two"


def test_pruning_nothing_creates_nothing(any_folder):
    assert prune(Releases(any_folder)).releases == []
    assert not any_folder.exists()


def test_rollback_passes_over_pruned_releases(tmp_path):
    releases = Releases(tmp_path)
    pruned, kept, current = (publish(tmp_path, word) for word in ("one", "two", "three"))
    releases.promote(pruned), releases.promote(current)
    prune(releases, keep=2)
    assert releases.rollback().id == kept
