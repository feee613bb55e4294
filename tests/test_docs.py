"""Runs the commands and programs that the docs show, in the example's folder."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import gramtune

ROOT = Path(__file__).parents[1]
# tuning.md comes first: it makes the release that the other pages use.
PAGES = sorted((ROOT / "docs").glob("*.md"), key=lambda page: (page.stem != "tuning", page))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def is_local(command):
    return command.startswith("gramtune ") and not re.search(r"gs://|--runner|\\$", command)


def test_the_local_commands_and_programs_work(tmp_path):
    gramtune.write_example(tmp_path)
    lines = (line for page in PAGES for each in blocks(page, "sh") for line in each.splitlines())
    commands = [["-m", *shlex.split(line, comments=True)] for line in lines if is_local(line)]
    programs = [["-c", each] for page in PAGES for each in blocks(page, "python")]
    assert len(commands) >= 10
    for arguments in commands + programs:
        done = subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True)
        assert done.returncode == 0, (arguments, done.stderr.decode())


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
