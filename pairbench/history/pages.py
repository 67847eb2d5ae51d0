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
PROVENANCE = "provenance.json"


def result_path(key: str) -> str:
    """Returns the path of a result's page within the site.

    It ends in the file's name, since a browser does not open a folder on disk as a page.
    """
    return f"{RESULTS}/{key}/{INDEX}"


def result_page(bundle: Bundle, source: Source, pull: Pull | None) -> str:
    """Returns the HTML of one result's page, which is written once and never changes."""
    return page("result", bundle=bundle, source=source, pull=pull, raw=RAW, root="../../")


def index_page(history: History) -> str:
    """Returns the HTML of the list of results. The same history always gives the same page."""
    return page("index", sections=sections(history), result_path=result_path, root="")


def trends_page(history: History) -> str:
    """Returns the HTML of the trends. The same history always gives the same page."""
    found = trends(history.records)
    return page("trends", trends=found, error_share=ERROR_SHARE, result_path=result_path, root="")
