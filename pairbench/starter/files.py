"""Renders the files that `init` writes: a first suite, and the GitHub workflows."""

import importlib.metadata
import json
import textwrap
import urllib.parse
from pathlib import Path

import jinja2

import pairbench
from pairbench.starter.ecosystems.guess import START_UP, Guess
from pairbench.text import visible

INSTALL_VARIABLE = "PAIRBENCH_INSTALL"
_REUSABLE_WORKFLOWS = Path(pairbench.__file__).parent / "workflows"
_MAX_OTHERS = 8


def suite_text(guess: Guess) -> str:
    """Returns the suite for a guess as TOML, with comments on what to change."""
    others = guess.others[:_MAX_OTHERS]
    text = _render("pairbench.toml", guess=guess, others=others, start_up=START_UP)
    return text.rstrip("\n") + "\n"


def workflow_texts(install: str | None, suite: str, branch: str) -> dict[str, str]:
    """Returns the text of each GitHub workflow, by its path in the repository.

    The two reusable workflows are copied, so that they are reviewed with the repository's own.
    """
    source = install or f"${{{{ vars.{INSTALL_VARIABLE} }}}}"
    texts = {
        name: _render(name, install=source, suite=suite, branch=branch)
        for name in ("benchmarks.yml", "publish-benchmarks.yml")
    }
    for name in ("pairbench-measure.yml", "pairbench-publish.yml"):
        texts[name] = (_REUSABLE_WORKFLOWS / name).read_text(encoding="utf-8")
    return {f".github/workflows/{name}": text for name, text in texts.items()}


def write_new(path: Path, text: str) -> bool:
    """Writes a file unless it exists, and returns whether it did."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return False
    return True


def own_source() -> str | None:
    """Returns the address from which pip can install this pairbench, if it is a public git URL."""
    for distribution in importlib.metadata.distributions(name="pairbench"):
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        address = urllib.parse.urlsplit(origin.get("url", ""))
        if "vcs_info" in origin and address.scheme == "https" and "@" not in address.netloc:
            return f"git+{origin['url']}@{origin['vcs_info']['commit_id']}"
    return None


def _render(name: str, **context: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["literal"] = _literal
    environment.filters["comment"] = _comment
    return environment.get_template(f"{name}.jinja").render(context)


def _comment(text: str) -> str:
    """Returns a text as the lines of a TOML comment."""
    return textwrap.fill(visible(text), 100, initial_indent="# ", subsequent_indent="# ")


def _literal(value: object) -> str:
    """Returns a string or a list as a TOML or YAML literal: JSON, with DEL escaped."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
