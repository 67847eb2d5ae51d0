"""A stand-in for GitHub's REST API, on the loopback interface."""

import contextlib
import http.server
import io
import json
import threading
import unittest
import urllib.parse
import zipfile
from collections.abc import Mapping
from typing import Any, NamedTuple


class Answer(NamedTuple):
    """A response of the server. A list is served in pages. A status of 0 drops the connection."""

    data: Any = None
    status: int = 200
    headers: Mapping[str, str] = {}


class Request(NamedTuple):
    """A request that the server received. Its path is relative to the repository."""

    method: str
    path: str
    query: dict[str, str]
    headers: Mapping[str, str]
    data: Any


class GitHubServer:
    """A fake GitHub. It answers from `faults` first, then from `routes`, and stores comments."""

    def __init__(self, test: unittest.TestCase) -> None:
        self.routes: dict[str, Any] = {}
        self.faults: list[Answer] = []
        self.requests: list[Request] = []
        self.comments: list[dict[str, Any]] = []
        self.may_comment = True
        owner = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                owner._serve(self)

            do_POST = do_PATCH = do_GET  # noqa: N815

            def log_message(self, *_: object, **__: object) -> None:
                pass

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        test.addCleanup(server.server_close)
        test.addCleanup(server.shutdown)

    def _serve(self, handler: http.server.BaseHTTPRequestHandler) -> None:
        url = urllib.parse.urlsplit(handler.path)
        sent = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        path = urllib.parse.unquote(url.path).removeprefix("/repos/owner/project/")
        query = dict(urllib.parse.parse_qsl(url.query))
        request = Request(
            handler.command, path, query, dict(handler.headers), sent and json.loads(sent)
        )
        self.requests.append(request)
        data, status, headers = self.faults.pop(0) if self.faults else self._answer(request)
        if isinstance(data, list):
            size, page = int(query.get("per_page", 30)), int(query.get("page", 1))
            if len(data) > page * size:
                following = urllib.parse.urlencode({**query, "page": page + 1})
                headers = {"Link": f'<{self.url}{url.path}?{following}>; rel="next"'}
            data = data[(page - 1) * size : page * size]
            data = {"artifacts": data} if path.endswith("/artifacts") else data
        if status:
            body = data if isinstance(data, bytes) else json.dumps(data).encode()
            handler.send_response(status)
            for name, value in {**headers, "Content-Length": str(len(body))}.items():
                handler.send_header(name, value)
            handler.end_headers()
            with contextlib.suppress(ConnectionError):
                handler.wfile.write(body)

    def _answer(self, request: Request) -> Answer:
        if "comments" not in request.path:
            found = self.routes.get(request.path, Answer({"message": "Not Found"}, 404))
            return found if isinstance(found, Answer) else Answer(found)
        if request.method == "GET":
            return Answer(self.comments)
        if not self.may_comment:
            return Answer({"message": "Resource not accessible by integration"}, 403)
        if len(request.data["body"]) > 65_536:
            return Answer({"message": "Body is too long"}, 422)
        if request.method == "POST":
            self.comments.append(
                {"id": len(self.comments), "user": {"login": "github-actions[bot]"}}
            )
        number = -1 if request.method == "POST" else int(request.path.rpartition("/")[2])
        self.comments[number] |= request.data
        return Answer(self.comments[number])


def zipped(files: Mapping[str, str | bytes]) -> bytes:
    """Returns a zip archive of the files, as GitHub serves an artifact."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as opened:
        for name, data in files.items():
            opened.writestr(name, data)
    return archive.getvalue()
