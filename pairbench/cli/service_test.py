import json
import signal
import socket
import sys
import time

import psutil
from absl.testing import absltest, parameterized

from pairbench.testing import processes
from pairbench.testing.commands import ABBA, MEASURE, ONE_PAIR, CommandCase, cell, notes, workload

SERVER = """
import os, signal, socket, sys, time

def burn(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass

with open("log", "a") as log:
    print(os.getpid(), os.environ["PORT"], *os.sched_getaffinity(0), file=log)
exec(sys.argv[1])
listener = socket.create_server(("127.0.0.1", int(os.environ["PORT"])), reuse_port=True)
print("listening on", os.environ["PORT"], flush=True)
while True:
    connection, _ = listener.accept()
    exec(sys.argv[2])
    connection.sendall(b"reply")
    connection.close()
"""
CLIENT = """
import socket, sys
address = f"127.0.0.1:{sys.argv[1]}"
print(address, socket.create_connection(address.split(":")).recv(9))
"""
FIVE_PAIRS = ("--repetitions", "5")


class ServiceTest(CommandCase):
    def serve(self, base=("", ""), head=("", ""), keys="", port="{port}"):
        """Each side is the code that its server runs at the start, and for each request."""
        self.write({"server.py": SERVER, "client.py": CLIENT})
        scripts = (f"exec {sys.executable} -IS server.py '{a}' '{b}'" for a, b in (base, head))
        service = 'service = { command = ["{binary}"], ready = "^listening on [0-9]+" }'
        command = json.dumps([sys.executable, "-IS", "client.py", port])
        self.sides(*scripts, f"{service}\n{keys}", command)

    def starts(self):
        return [line.split() for line in self.log().splitlines()]

    def assert_all_stopped(self):
        self.assertEmpty([pid for pid, *_ in self.starts() if psutil.pid_exists(int(pid))])

    def test_its_cpu_time_under_load_and_its_memory_are_judged(self):
        self.serve(("burn(0.3)", "burn(0.02)"), ('kept = b"x" * (64 << 20)', "burn(0.2)"))
        report = self.report(*MEASURE, *ABBA)
        cpu, memory = cell(report, "service_cpu"), cell(report, "service_peak_rss")
        self.assertEqual((cpu["verdict"], memory["verdict"]), ("regressed", "regressed"))
        self.assertBetween(cpu["base"]["median"], 0.02, 0.15)
        self.assertBetween(cpu["head"]["median"], 0.2, 0.35)
        self.assertBetween(memory["difference"], 50 << 20, 80 << 20)
        self.assertIsNone(cell(report, "cpu")["verdict"])
        self.assertEqual(workload(report)["same_work"]["status"], "same")
        self.assertLen(self.starts(), len(report["runs"]))
        self.assert_all_stopped()

    @parameterized.parameters(
        "os.waitpid(pid, 0) if (pid := os.fork()) else (burn(0.2), os._exit(0))",
        "import threading; t = threading.Thread(target=burn, args=[0.2]); t.start(); t.join()",
    )
    def test_children_and_threads_count(self, request):
        self.serve(head=("", request))
        report = self.report(*MEASURE, *ONE_PAIR)
        self.assertBetween(cell(report, "service_cpu")["head"]["median"], 0.15, 0.35)

    def test_a_server_that_discards_its_childrens_usage_is_not_judged(self):
        self.serve(head=("signal.signal(signal.SIGCHLD, signal.SIG_IGN)", ""))
        report = self.report(*MEASURE, "--repetitions", "2")
        self.assertEqual(cell(report, "service_cpu")["verdict"], "not-measured")

    def test_a_talkative_server_is_not_blocked(self):
        self.serve(head=("", 'print("x" * (8 << 20), flush=True)'))
        self.assertEqual(self.report(*MEASURE, *ONE_PAIR)["outcome"]["kind"], "summarized")

    def test_sides_share_one_cpu_on_ports_of_their_own(self):
        self.serve(("", "burn(0.02)"), ("", "burn(0.02)"))
        shared = [
            run for run in self.report(*MEASURE, *FIVE_PAIRS)["runs"] if run["kind"] == "shared"
        ]
        self.assertLen(shared, 10)
        self.assertGreaterEqual(min(run["service_cpu"] for run in shared), 0.02)
        (_, first_port, *first_cpus), (_, second_port, *second_cpus) = self.starts()[-2:]
        self.assertNotEqual(first_port, second_port)
        self.assertLen(first_cpus, 1)
        self.assertEqual(first_cpus, second_cpus)
        self.assert_all_stopped()

    def test_sides_with_one_fixed_port_are_never_alive_at_once(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = str(free.getsockname()[1])
        side = (f'os.environ["PORT"] = "{port}"', "burn(0.02)")
        self.serve(side, side, port=port)
        report = self.report(*MEASURE, *FIVE_PAIRS)
        self.assertNotIn("shared", {run["kind"] for run in report["runs"]})
        self.assertIn("not-sliced", notes(report))

    @parameterized.parameters(
        ('print("no database"); sys.exit(3)', "", (), "exited with 3 before it printed"),
        ('print("no database"); sys.exit(0)', "", (), "exited with 0 before it printed"),
        ('print("no database", flush=True); time.sleep(99)', "", ("--timeout", "3"), "within"),
        ('print("no database", flush=True); time.sleep(99)', "", ("--budget", "8"), "within"),
        ("", 'print("no database", flush=True); os._exit(4)', (), "exited with 4"),
    )
    def test_a_server_that_fails_is_shown_with_its_last_lines(self, start, request, flags, words):
        self.serve(head=(start, request))
        report = self.report(*MEASURE, *ONE_PAIR, *flags, status=1)
        (invalid,) = report["outcome"]["invalid"]
        self.assertIn("no database", invalid["stderr_tail"])
        self.assertIn("Failed: the service of head", self.stderr)
        self.assertIn(words, " ".join(self.stderr.split()))
        self.assert_all_stopped()

    def test_it_is_stopped_when_the_command_fails_though_it_ignores_sigterm(self):
        self.serve(("signal.signal(signal.SIGTERM, signal.SIG_IGN)", ""))
        self.write({"client.py": "raise SystemExit(1)"})
        self.report(*MEASURE, *ONE_PAIR, status=1)
        self.assertIn("Failed: base exited with 1", self.stderr)
        self.assert_all_stopped()

    @parameterized.parameters(signal.SIGTERM, signal.SIGKILL)
    def test_it_is_stopped_with_pairbench(self, number):
        self.serve(("", 'open("asked", "w"); time.sleep(99)'))
        process = self.start(*MEASURE)
        end = time.monotonic() + processes.PATIENCE
        while not (self.folder / "asked").exists() and time.monotonic() < end:
            time.sleep(0.01)
        server = psutil.Process(int(self.starts()[0][0]))
        process.send_signal(number)
        self.assertEmpty(psutil.wait_procs([server], processes.PATIENCE)[1])

    @parameterized.parameters(
        ("wrk", "-d1s", True),
        ("autocannon", "-c8", True),
        ("autocannon", "--amount=9", False),
        ("bombardier", "-c8", True),
        ("bombardier", "-n9", False),
    )
    def test_a_load_that_runs_for_a_set_time_gets_no_verdict(self, name, flag, timed):
        self.write({name: "#!/bin/sh\n"})
        keys = 'service = { command = "echo up; exec sleep 99", ready = "up" }\nsame_work = "none"'
        self.sides("", "", keys, json.dumps([f"./{name}", flag, "{binary}"]))
        reason = workload(self.report(*MEASURE, *ONE_PAIR))["same_work"]["reason"]
        self.assertEqual("a set time" in reason, timed, reason)

    @parameterized.parameters(("", "unverified"), ('metrics = ["elapsed"]', "same"))
    def test_a_load_that_misses_the_server_gets_no_verdict_on_it(self, keys, status):
        self.serve(keys=keys)
        self.write({"client.py": "print('from another server')"})
        report = self.report(*MEASURE, *ABBA)
        self.assertEqual(workload(report)["same_work"]["status"], status)

    def test_a_server_that_a_shell_started_has_time_to_tidy_up(self):
        self.write({"server.sh": "trap 'sleep 0.02; >tidied; exit' TERM; sleep 99 & echo up; wait"})
        keys = 'service = { command = "sh server.sh; true", ready = "up" }'
        self.sides("", "", keys)
        self.report(*MEASURE, *ABBA)
        self.assertTrue((self.folder / "tidied").exists())

    def test_its_metrics_need_a_service(self):
        self.sides("", "", 'metrics = ["service_cpu"]')
        report = self.aborts("corpus-unreadable", *MEASURE)
        self.assertIn("add `service`", report["outcome"]["reason"])


if __name__ == "__main__":
    absltest.main()
