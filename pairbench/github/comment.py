"""The one comment that pairbench keeps on a pull request, for each workflow that measures."""

import re

from pairbench.github.client import Client
from pairbench.github.payloads import Attempt, Comment

_STAMP = re.compile(r"<!-- run started ([0-9]{1,20}) -->")
_AUTHOR = "github-actions[bot]"
MAX_BYTES = 65_536 - 400
"""The longest text that fits beside the marker, however GitHub counts its limit's characters."""


def put_comment(client: Client, pull: int, text: str, run: Attempt, *, create: bool = True) -> None:
    """Writes the workflow's comment on a pull request, unless a later run has written it.

    With `create=False`, it only replaces the comment of an earlier run.
    """
    marker, seconds = f"<!-- pairbench {run.workflow} -->\n", int(run.run_started_at.timestamp())
    body = f"{marker}<!-- run started {seconds} -->\n{text}"
    for comment in client.items(f"issues/{pull}/comments", Comment):
        # Anyone can type the marker, so the author counts too.
        if comment.body.startswith(marker) and comment.user and comment.user.login == _AUTHOR:
            stamp = _STAMP.match(comment.body, len(marker))
            # A replay whose artifacts have expired does not take back its own result.
            is_stale = stamp and int(stamp[1]) >= seconds + create
            if comment.body.strip() != body.strip() and not is_stale:
                client.send("PATCH", f"issues/comments/{comment.id}", {"body": body})
            return
    if create:
        client.send("POST", f"issues/{pull}/comments", {"body": body})
