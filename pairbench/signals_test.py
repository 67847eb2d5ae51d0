import signal
import sys
import time

from absl.testing import absltest, parameterized

from pairbench import signals


class Signalled:
    def __init__(self, number):
        self.number = number

    def __del__(self):
        signal.raise_signal(self.number)


class SignalsTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.addCleanup(setattr, sys, "unraisablehook", sys.unraisablehook)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            self.addCleanup(signal.signal, number, signal.signal(number, signal.SIG_DFL))

    @parameterized.parameters(signal.SIGINT, signal.SIGTERM)
    def test_a_signal_that_arrives_in_a_finalizer_still_interrupts(self, number):
        signals.interrupt()
        with self.assertRaises(KeyboardInterrupt):
            Signalled(number)
            time.sleep(0)


if __name__ == "__main__":
    absltest.main()
