from unittest import mock

from absl.testing import absltest

from pairbench.cli import heartbeat
from pairbench.testing.processes import wait_until


class HeartbeatTest(absltest.TestCase):
    def setUp(self):
        self.said = []
        self.enterContext(mock.patch.object(heartbeat, "say", self.said.append))

    def hears(self, step):
        return wait_until(lambda: any(line.endswith(f": {step}.") for line in self.said))

    def test_long_work_names_its_current_step(self):
        with heartbeat.heartbeat("reading", 0.01) as step:
            self.assertTrue(self.hears("reading"))
            step("writing")
            self.assertTrue(self.hears("writing"))

    def test_quick_work_is_silent(self):
        with heartbeat.heartbeat("reading", 3600):
            pass
        self.assertEmpty(self.said)


if __name__ == "__main__":
    absltest.main()
