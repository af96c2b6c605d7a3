"""The manual's pages and their blocks of code."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in sorted(ROOT.glob("docs/*.md"))}
PAGES |= {f"../{name}": ROOT / name for name in ("README.md", "CHANGELOG.md")}


def blocks(page, *languages):
    """Pairs of language and code, in the order of the page."""
    found = re.findall(r"```(\w*)\n(.*?)```", PAGES[page].read_text(), re.DOTALL)
    return [block for block in found if block[0] in languages]


def code(page, language):
    return [text for _, text in blocks(page, language)]
