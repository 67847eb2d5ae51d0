from absl.testing import absltest, parameterized

from pairbench.analysis.benchmarks import mishap_of


class MishapTest(parameterized.TestCase):
    @parameterized.parameters(
        ("t/x.py::C::test_a[1]", "t/x.py", "skipped"),
        ("t/x.py::C::test_a[1]", "t/x.py::C", "skipped"),
        ("t/x.py::test_ab", "t/x.py::test_a", None),
        ("BenchmarkA/small-2", "BenchmarkA", "skipped"),
        ("BenchmarkA/small-2", "BenchmarkA/small", "skipped"),
        ("BenchmarkAB-2", "BenchmarkA", None),
    )
    def test_a_mishap_covers_the_parts_of_what_it_names(self, name, named, expected):
        self.assertEqual(mishap_of(name, {named: "skipped"}), expected)


if __name__ == "__main__":
    absltest.main()
