"""The one comment that pairbench keeps on a pull request."""

import datetime
import re

from pairbench.github.client import Client
from pairbench.github.payloads import Comment

_MARKER = "<!-- pairbench -->\n"
_STAMP = re.compile(r"<!-- run started ([0-9]{1,20}) -->")
_AUTHOR = "github-actions[bot]"
MOST_BYTES = 65_536 - 100
"""GitHub's limit is in characters, so this is safe however it counts them."""


def put_comment(
    client: Client, pull: int, text: str, started: datetime.datetime, *, create: bool = True
) -> None:
    """A run never replaces the word of one that `started` later."""
    seconds = int(started.timestamp())
    body = f"{_MARKER}<!-- run started {seconds} -->\n{text}"
    for comment in client.items(f"issues/{pull}/comments", Comment):
        # Anyone can type the marker, so the author counts too.
        if comment.body.startswith(_MARKER) and comment.user and comment.user.login == _AUTHOR:
            stamp = _STAMP.match(comment.body, len(_MARKER))
            # A replay whose artifacts have expired does not take back its own result.
            stale = stamp and int(stamp[1]) >= seconds + create
            if comment.body.strip() != body.strip() and not stale:
                client.send("PATCH", f"issues/comments/{comment.id}", {"body": body})
            return
    if create:
        client.send("POST", f"issues/{pull}/comments", {"body": body})
