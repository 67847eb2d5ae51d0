"""One repository's REST API, with paging, retries and rate limits."""

import json
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import httpx

import pairbench
from pairbench.errors import PairbenchError
from pairbench.github.payloads import P, decode

_API_VERSION = "2022-11-28"  # Later ones lack `merge_commit_sha`.
_MOST_TRIES = 5
_MOST_WAITING = 600.0
_MOST_PAGES = 100
_ANSWER_BYTES = 64 << 20


class RefusedError(PairbenchError):
    """GitHub answered with an error."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Client:
    """Paths start at the repository. httpx keeps the token from any other host."""

    def __init__(
        self,
        api: str,
        repository: str,
        token: str,
        sleep: Callable[[float], None] = time.sleep,
        clock: Callable[[], float] = time.time,
    ) -> None:
        # httpx would log each address, and that of an artifact is signed, for anyone to use.
        logging.getLogger("httpx").setLevel(logging.WARNING)
        self._sleep, self._clock = sleep, clock
        self._waited = 0.0
        headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {token}",
            "User-Agent": f"pairbench/{pairbench.__version__}",
            "X-GitHub-Api-Version": _API_VERSION,
        }
        base = f"{api.rstrip('/')}/repos/{repository}/"
        self._http = httpx.Client(base_url=base, headers=headers, follow_redirects=True, timeout=30)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def get(self, path: str, kind: type[P], **query: str | int) -> P:
        """One object."""
        return decode(kind, _json(self._request("GET", path, params=query)[1], path))

    def find(self, path: str, kind: type[P], **query: str | int) -> P | None:
        """One object, or None if there is none."""
        try:
            return self.get(path, kind, **query)
        except RefusedError as error:
            if error.status != httpx.codes.NOT_FOUND:
                raise
            return None

    def items(self, path: str, kind: type[P], under: str = "", **query: str | int) -> Iterator[P]:
        """A list, or the one `under` a key. Pages are fetched as they are needed."""
        response, body = self._request("GET", path, params={"per_page": 100, **query})
        for _ in range(_MOST_PAGES):
            data = _json(body, path)
            yield from (decode(kind, item) for item in (data[under] if under else data))
            if "next" not in response.links:
                return
            url, home = response.url.join(response.links["next"]["url"]), self._http.base_url
            if (url.scheme, url.netloc) != (home.scheme, home.netloc):
                raise PairbenchError(
                    f"GitHub's next page of {path} is on another host, {url.host}."
                )
            response, body = self._request("GET", str(url))
        raise PairbenchError(f"GitHub has over {_MOST_PAGES} pages of {path}.")

    def download(self, path: str, most_bytes: int) -> bytes:
        """Stops as soon as it is too large."""
        return self._request("GET", path, most_bytes)[1]

    def send(self, method: str, path: str, data: Mapping[str, object]) -> None:
        """Changes something."""
        self._request(method, path, json=data)

    def _request(
        self, method: str, path: str, most_bytes: int = _ANSWER_BYTES, **more: Any
    ) -> tuple[httpx.Response, bytes]:
        failure: PairbenchError
        repeatable = method != "POST"  # One that got no answer may still have been carried out.
        for number in range(_MOST_TRIES):
            wait = 2.0**number if repeatable else None
            try:
                response, body = self._exchange(method, path, most_bytes, more)
            except httpx.RequestError as error:
                failure = PairbenchError(f"GitHub did not answer {method} {path}: {error}.")
            else:
                if response.is_success:
                    return response, body
                said = " ".join(body[:300].decode(errors="replace").split())
                status = response.status_code
                failure = RefusedError(
                    f"GitHub answered {method} {path} with {status}: {said}", status
                )
                wait = self._limited(response, said, number) or (
                    wait if response.is_server_error else None
                )
            if wait is None or number + 1 == _MOST_TRIES:
                break
            if self._waited + wait > _MOST_WAITING:
                raise PairbenchError(f"{failure} Run this again in {wait / 60:.0f} minutes.")
            self._waited += wait
            self._sleep(wait)
        raise failure

    def _exchange(
        self, method: str, path: str, most_bytes: int, more: Mapping[str, Any]
    ) -> tuple[httpx.Response, bytes]:
        body = bytearray()
        with self._http.stream(method, path, **more) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > most_bytes:
                    raise PairbenchError(f"GitHub's {path} is over {most_bytes:,} bytes.")
        return response, bytes(body)

    def _limited(self, response: httpx.Response, said: str, number: int) -> float | None:
        """The seconds that a rate limit asks for. A 403 that is none means no permission."""
        headers = response.headers
        if response.status_code not in (httpx.codes.FORBIDDEN, httpx.codes.TOO_MANY_REQUESTS):
            return None
        if headers.get("retry-after", "").isdecimal():
            return max(float(headers["retry-after"]), 1)
        reset = headers.get("x-ratelimit-reset", "")
        if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
            return max(float(reset) - self._clock(), 0) + 1
        limited = (
            response.status_code == httpx.codes.TOO_MANY_REQUESTS or "rate limit" in said.lower()
        )
        return 60 * 2.0**number if limited else None


def _json(body: bytes, path: str) -> Any:
    try:
        return json.loads(body)
    except ValueError as error:
        raise PairbenchError(f"GitHub's answer to {path} is not JSON.") from error
