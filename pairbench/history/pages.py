"""The site's files: their names, and what goes into each page."""

from pairbench.analysis.trend import ERROR_SHARE, trends
from pairbench.formats.history import History, Pull, Source
from pairbench.formats.report import Bundle
from pairbench.history.listing import sections
from pairbench.render.html import page

MANIFEST = "history.json"
INDEX = "index.html"
TRENDS = "trends.html"
RESULTS = "results"
RAW = "report.json"


def result_path(key: str) -> str:
    """With the file's name, since a folder does not open as a page from disk."""
    return f"{RESULTS}/{key}/{INDEX}"


def result_page(bundle: Bundle, source: Source, pull: Pull | None) -> str:
    """It is written once."""
    return page("result", bundle=bundle, source=source, pull=pull, raw=RAW, root="../../")


def index_page(history: History) -> str:
    """The same history always gives the same page."""
    return page("index", sections=sections(history), result_path=result_path, root="")


def trends_page(history: History) -> str:
    """The same history always gives the same page."""
    found = trends(history.records)
    return page("trends", trends=found, error_share=ERROR_SHARE, result_path=result_path, root="")
