from absl.testing import absltest, parameterized

from pairbench.engine.host import describe_host
from pairbench.testing import processes


class HostTest(parameterized.TestCase):
    def describe(self, membership, files):
        files = {f"sys/fs/cgroup/{name}": f"{text}\n" for name, text in files.items()}
        host = describe_host(
            {}, processes.new_folder(self, {"proc/self/cgroup": membership, **files})
        )
        return host.cpu_count, host.available_memory

    @parameterized.named_parameters(
        ("container", "0::/\n", {"memory.max": 4096, "cpu.max": "50000 100000"}),
        (
            "service_in_a_limited_slice",
            "0::/a/b:c\n",
            {"a/memory.max": 4096, "a/b:c/memory.max": 8192, "a/b:c/cpu.max": "100000 100000"},
        ),
        (
            "container_under_version_1",
            "4:memory:/docker/1\n2:cpu,cpuacct:/docker/1\n0::/\n",
            {
                "memory/memory.limit_in_bytes": 4096,
                "cpu,cpuacct/cpu.cfs_quota_us": 100000,
                "cpu,cpuacct/cpu.cfs_period_us": 100000,
            },
        ),
    )
    def test_the_tightest_limit_of_any_cgroup_applies(self, membership, files):
        self.assertEqual(self.describe(membership, files), (1, 4096))

    def test_a_cgroup_with_no_limits_changes_nothing(self):
        files = {"memory.max": "max", "cpu.max": "max 100000"}
        files |= {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}
        cpus, memory = self.describe("1:cpu:/\n0::/\n", files)
        self.assertEqual(cpus, self.describe("", {})[0])
        self.assertGreater(memory, processes.MIB)


if __name__ == "__main__":
    absltest.main()
