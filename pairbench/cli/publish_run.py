"""`pairbench publish --github`: from a `workflow_run` event to a page and a comment."""

import argparse
import base64
import contextlib
import urllib.parse
from collections.abc import Iterator
from pathlib import Path

from pairbench.cli.destination import Destination
from pairbench.cli.output import say
from pairbench.errors import PairbenchError, UsageError
from pairbench.formats.report import Bundle
from pairbench.github import comment
from pairbench.github.artifacts import report_texts
from pairbench.github.client import Client, RefusedError
from pairbench.github.event import read_event, variable
from pairbench.github.origin import NothingToPublishError, changed_pulls, origin_of
from pairbench.github.payloads import Attempt, Home, Pages, WorkflowRunEvent
from pairbench.history.admission import LIMIT_MIB, admit
from pairbench.history.recording import result_of
from pairbench.render.comment import render_comment, render_no_result


def publish_run(options: argparse.Namespace) -> int:
    """Returns the exit status. A run with nothing to publish is no error."""
    environment = options.environment
    if (name := variable(environment, "GITHUB_EVENT_NAME")) != "workflow_run":
        raise UsageError(f"publish --github is for a workflow_run event, and this is {name}.")
    event, token = read_event(environment, WorkflowRunEvent), variable(environment, "GITHUB_TOKEN")
    home, told = event.repository, event.workflow_run
    secret = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    access = (f"http.{home.html_url}.git.extraHeader", f"Authorization: Basic {secret}")
    destination = Destination(options, options.remote or f"{home.html_url}.git", [access])

    with Client(variable(environment, "GITHUB_API_URL"), home.full_name, token) as client:
        run = client.get(f"actions/runs/{told.id}/attempts/{told.run_attempt}", Attempt)
        try:
            # The event picks workflows by name, which any other can take.
            if (path := run.path.partition("@")[0]) != f".github/workflows/{options.workflow}":
                raise NothingToPublishError(f"the run is of {path}, and not of --workflow")
            _publish(client, home, run, destination)
        except NothingToPublishError as cause:
            say(f"nothing is published: {cause}.")
    return 0


def _publish(client: Client, home: Home, run: Attempt, destination: Destination) -> None:
    source, pull = origin_of(client, home, run)
    proposed = source.pull if source.kind == "pull-request" else None
    run_link = f"{home.html_url}/actions/runs/{run.id}/attempts/{run.run_attempt}"
    try:
        bundle = _admitted(client, run)
    except PairbenchError as error:
        if proposed:
            own_fault = isinstance(error, NothingToPublishError)
            cause = str(error) if own_fault else "its report could not be taken"
            with _commenting():
                text = render_no_result(run.head_sha, cause, run_link)
                comment.put_comment(client, proposed, text, run.run_started_at, create=False)
        raise
    result = result_of(bundle, source, pull)
    history = destination.publish(result, lambda stored: changed_pulls(client, stored)).history
    own = [
        r.key
        for r in history.records
        if (r.source.kind, r.source.pull) == ("pull-request", proposed)
    ]
    if proposed and own[-1:] == [result.record.key]:
        with _commenting():
            link = _page_link(client, destination.page(result)) or run_link
            text = render_comment(bundle, link, comment.MOST_BYTES)
            comment.put_comment(client, proposed, text, run.run_started_at)


def _admitted(client: Client, run: Attempt) -> Bundle:
    if run.conclusion != "success":
        raise NothingToPublishError(f"the run ended as {run.conclusion}")
    texts = report_texts(client, run, LIMIT_MIB << 20)
    if not texts:
        raise NothingToPublishError("the run left no report")
    return admit(texts, run.head_sha)


def _page_link(client: Client, page: Path) -> str | None:
    with contextlib.suppress(RefusedError):
        return f"{client.get('pages', Pages).html_url.rstrip('/')}/{urllib.parse.quote(str(page))}"
    return None


@contextlib.contextmanager
def _commenting() -> Iterator[None]:
    """The site is still to be deployed, even if the token may not comment."""
    try:
        yield
    except PairbenchError as error:
        say(f"warning: the pull request's comment was not written. {error}")
