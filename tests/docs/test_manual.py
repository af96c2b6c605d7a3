"""Runs each page's commands and queries in order, on invented files. What they compute is tested elsewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from conflictgis.analytics.forecast import baselines
from conflictgis.analytics.severity import forest
from conflictgis.cli import build_app
from conflictgis.db import embedded
from conflictgis.db.connection import connect
from scripts import sql_reference
from tests.docs import stand_ins
from tests.docs.pages import PAGES, blocks, code

# These have tests of their own that check the answers, or need a server, Docker or the real files.
NOT_RUN_HERE = {
    "architecture.md",
    "benchmarks.md",
    "cookbook.md",
    "operations.md",
    "current.md",
    "sharing.md",
    "protected-areas.md",
}
STARTING_EMPTY = {"loading.md", "releases.md", "severity.md"}
# Other programs, the publishers' servers, the demo, which CI runs, and a quarter of an hour of training.
LEFT_OUT = re.compile(
    r"^(make|pip|python[\d.]*|\.|qgis|psql|export) .*|^conflictgis (run|demo)\b.*|^.*convlstm.*", re.M
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("manual")
    stand_ins.write_files(path)
    return path


@pytest.fixture(scope="module")
def filled_url(new_database, folder):
    with new_database() as url:
        with connect(url) as db:
            stand_ins.fill(db, folder)
        yield url


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr(baselines, "FOREST_TREES", 5)
    for settings in (forest.PAPER_FOREST, forest.WARNING_FOREST):
        monkeypatch.setitem(settings, "n_estimators", 10)


def run(line):
    """A command that needs no shell runs in this process, which has its imports already."""
    if line.startswith("conflictgis ") and not re.search(r"[<>|$*~]", line):
        assert not build_app()(shlex.split(line, comments=True)[1:], standalone_mode=False), line
    else:
        subprocess.run(["sh", "-ec", line], check=True)


@pytest.mark.parametrize("page", [p for p in PAGES if p not in NOT_RUN_HERE and blocks(p, "sh", "sql")])
def test_a_page_runs_from_top_to_bottom(page, new_database, filled_url, folder, monkeypatch):
    with new_database(like=None if page in STARTING_EMPTY else filled_url) as url, connect(url) as db:
        if not embedded.serves(url):
            pytest.skip("some commands ask the embedded server for a role")
        monkeypatch.chdir(folder)
        monkeypatch.setenv("CONFLICTGIS_DB", url)
        monkeypatch.setenv("PGSERVICEFILE", str(folder / "services.conf"))
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        for language, text in blocks(page, "sh", "sql", *["python"] * (page == "tutorial.md")):
            if language == "sql":
                assert db.execute(text.encode()).description
            elif language == "python":
                exec(text, {})
            else:
                for line in LEFT_OUT.sub("", text).replace("\\\n", "").splitlines():
                    run(line)


@pytest.fixture(scope="module")
def root():
    return typer.main.get_command(build_app())


@pytest.mark.parametrize("page", PAGES)
def test_every_command_and_option_that_a_page_names_exists(page, root):
    scripts = "".join(code(page, "sh") + code(page, "cron")).replace("\\\n", "")
    inline = re.findall(r"`conflictgis ([^`]+)`", PAGES[page].read_text())
    for line in inline + re.findall(r"\bconflictgis ([a-z][^\"#)\n]*)", scripts):
        command, words = root, shlex.split(line)
        while hasattr(command, "commands") and words and words[0].islower() and words[0].isalpha():
            command = command.get_command(None, words.pop(0))
        known = {name for parameter in command.params for name in parameter.opts + parameter.secondary_opts}
        assert set(re.findall(r"--[a-z][\w-]*", line)) <= known | {"--help"}, line


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        target = PAGES[page].parent / name if name else PAGES[page]
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_index_lists_every_page():
    listed = set(re.findall(r"\]\(([\w-]+\.md)\)", PAGES["README.md"].read_text()))
    assert listed == {page for page in PAGES if "/" not in page} - {"README.md"}


def test_the_sql_reference_is_current(db):
    assert sql_reference.PAGE.read_text() == sql_reference.render(db), "Run scripts/sql_reference.py"
