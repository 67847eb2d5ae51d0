"""The README and the docs, as a Markdown parser reads them."""

import itertools
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

ROOT = Path(__file__).parents[2]
PAGES = (
    "README.md",
    "examples/README.md",
    *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md")),
)


class Block(NamedTuple):
    """A fenced block of code."""

    page: str
    line: int
    language: str
    text: str


def blocks() -> list[Block]:
    """Returns the fenced code blocks of all pages."""
    return [
        Block(page, token.map[0] + 1, token.info, token.content)
        for page in PAGES
        for token in _tokens(page)
        if token.type == "fence" and token.map
    ]


def headings(page: str | Path) -> list[str]:
    """Returns a page's headings, as they are written."""
    pairs = itertools.pairwise(_tokens(page))
    return [text.content for opening, text in pairs if opening.type == "heading_open"]


def links(page: str) -> list[str]:
    """Returns the targets of a page's links and images."""
    return [str(t.attrs[key]) for t in _inline(page) for key in ("href", "src") if key in t.attrs]


def code_spans(page: str) -> list[str]:
    """Returns the inline code in a page's text and tables."""
    return [token.content for token in _inline(page) if token.type == "code_inline"]


def _tokens(page: str | Path) -> list[Token]:
    return MarkdownIt().enable("table").parse((ROOT / page).read_text(encoding="utf-8"))


def _inline(page: str) -> list[Token]:
    return [child for token in _tokens(page) for child in token.children or ()]
