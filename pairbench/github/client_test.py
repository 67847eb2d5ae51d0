from absl.testing import absltest, parameterized

from pairbench.errors import PairbenchError
from pairbench.github.client import Client
from pairbench.github.payloads import Account
from pairbench.testing.github_server import Answer, GitHubServer

NOW = 5000
SPENT = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(NOW + 90)}
SECONDARY = Answer({"message": "You have exceeded a secondary rate limit."}, 403)


class ClientTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.server, self.waits = GitHubServer(self), []
        self.server.routes["one"] = {"login": "a"}
        client = Client(self.server.url, "owner/project", "secret", self.waits.append, lambda: NOW)
        self.client = self.enter_context(client)

    def test_every_page_is_read_with_the_token_and_the_version(self):
        self.server.routes["many"] = [{"login": str(number)} for number in range(250)]
        found = [one.login for one in self.client.items("many", Account, state="all")]
        self.assertEqual(found, [str(number) for number in range(250)])
        self.assertLen(self.server.requests, 3)
        for request in self.server.requests:
            self.assertEqual(request.query["state"], "all")
            self.assertEqual(request.headers["Authorization"], "Bearer secret")
            self.assertEqual(request.headers["X-GitHub-Api-Version"], "2022-11-28")

    @parameterized.parameters(
        ([Answer(status=502), Answer(status=0), Answer(status=500)], [1, 2, 4]),
        ([Answer(None, 403, {"retry-after": "7", **SPENT})], [7]),
        ([Answer(None, 429, SPENT)], [91]),
        ([Answer(None, 403, SPENT)], [91]),
        ([SECONDARY, Answer(status=429)], [60, 120]),
    )
    def test_it_waits_as_github_asks_and_tries_again(self, faults, waits):
        self.server.faults += faults
        self.assertEqual(self.client.get("one", Account).login, "a")
        self.assertEqual(self.waits, waits)

    @parameterized.parameters(
        ([Answer({"message": "Resource not accessible"}, 403)], "403.*not accessible", 1),
        ([Answer(status=503)] * 9, "503", 5),
        ([Answer(None, 429, {"retry-after": "3000"})], "again in 50 minutes", 1),
        ([Answer(b"<html>")], "not JSON", 1),
        ([Answer({})], "login", 1),
    )
    def test_it_gives_up_with_the_cause(self, faults, cause, requests):
        self.server.faults += faults
        with self.assertRaisesRegex(PairbenchError, cause):
            self.client.get("one", Account)
        self.assertLen(self.server.requests, requests)

    def test_a_post_is_repeated_only_if_it_was_surely_not_carried_out(self):
        self.server.faults += [SECONDARY, Answer(status=502)]
        with self.assertRaisesRegex(PairbenchError, "502"):
            self.client.send("POST", "one", {})
        self.assertLen(self.server.requests, 2)

    def test_the_token_reaches_no_other_server(self):
        storage = GitHubServer(self)
        storage.routes["/blob"] = b"data"
        self.server.routes["zip"] = Answer(None, 302, {"Location": f"{storage.url}/blob"})
        self.assertEqual(self.client.download("zip", 4), b"data")
        self.server.routes["many"] = Answer([], 200, {"Link": f'<{storage.url}/2>; rel="next"'})
        with self.assertRaisesRegex(PairbenchError, "another host"):
            list(self.client.items("many", Account))
        (request,) = storage.requests
        self.assertNotIn("Authorization", request.headers)

    def test_a_download_past_its_limit_is_refused(self):
        self.server.routes["zip"] = b"x" * 1000
        with self.assertRaisesRegex(PairbenchError, "over 999 bytes"):
            self.client.download("zip", 999)


if __name__ == "__main__":
    absltest.main()
