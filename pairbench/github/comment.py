"""The one comment that pairbench keeps on a pull request."""

from pairbench.github.client import Client
from pairbench.github.payloads import Comment

_MARKER = "<!-- pairbench -->\n"
_AUTHOR = "github-actions[bot]"
MOST_BYTES = 65_536 - len(_MARKER)
"""GitHub's limit is in characters, so this is safe however it counts them."""


def put_comment(client: Client, pull: int, text: str, *, create: bool = True) -> None:
    """Anyone can type the marker, so the author counts too."""
    body = _MARKER + text
    for comment in client.items(f"issues/{pull}/comments", Comment):
        if comment.body.startswith(_MARKER) and comment.user and comment.user.login == _AUTHOR:
            if comment.body.strip() != body.strip():
                client.send("PATCH", f"issues/comments/{comment.id}", {"body": body})
            return
    if create:
        client.send("POST", f"issues/{pull}/comments", {"body": body})
