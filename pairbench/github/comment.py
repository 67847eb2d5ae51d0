"""The one comment that pairbench keeps on a pull request, for each workflow that measures."""

import re

from pairbench.github.client import Client
from pairbench.github.payloads import Attempt, Comment

_STAMP = re.compile(r"<!-- run started ([0-9]{1,20}) -->")
_AUTHOR = "github-actions[bot]"
MAX_BYTES = 65_536 - 400
"""Less the marker. GitHub's limit is in characters, so this is safe however it counts them."""


def put_comment(client: Client, pull: int, text: str, run: Attempt, *, create: bool = True) -> None:
    """A run never replaces the word of one that started later."""
    marker, seconds = f"<!-- pairbench {run.workflow} -->\n", int(run.run_started_at.timestamp())
    body = f"{marker}<!-- run started {seconds} -->\n{text}"
    for comment in client.items(f"issues/{pull}/comments", Comment):
        # Anyone can type the marker, so the author counts too.
        if comment.body.startswith(marker) and comment.user and comment.user.login == _AUTHOR:
            stamp = _STAMP.match(comment.body, len(marker))
            # A replay whose artifacts have expired does not take back its own result.
            stale = stamp and int(stamp[1]) >= seconds + create
            if comment.body.strip() != body.strip() and not stale:
                client.send("PATCH", f"issues/comments/{comment.id}", {"body": body})
            return
    if create:
        client.send("POST", f"issues/{pull}/comments", {"body": body})
