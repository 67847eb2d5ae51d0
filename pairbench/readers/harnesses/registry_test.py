import inspect
import re
import typing

from absl.testing import absltest, parameterized

from pairbench.formats.workload import Harness
from pairbench.readers.harnesses import registry
from pairbench.readers.harnesses.reader import HarnessReader
from pairbench.readers.harnesses.readings import NoResultsError
from pairbench.testing import processes


def public_methods(cls):
    methods = inspect.getmembers(cls, inspect.isfunction)
    return {name: inspect.signature(method) for name, method in methods if name[0] != "_"}


@parameterized.parameters(*typing.get_args(Harness))
class EachHarnessTest(parameterized.TestCase):
    def test_it_has_a_module_with_a_reader_of_the_right_shape(self, harness):
        reader = registry.reader_for(harness)
        self.assertEqual(public_methods(type(reader)), public_methods(HarnessReader))
        self.assertIsNot(type(reader).read, HarnessReader.read)
        self.assertNotEmpty(reader.hint)

    def test_a_run_that_wrote_nothing_gets_its_hint(self, harness):
        folder, hint = processes.new_folder(self), registry.reader_for(harness).hint
        with self.assertRaisesRegex(NoResultsError, re.escape(hint)):
            registry.collect(harness, folder / "results", folder / "stdout", {})


if __name__ == "__main__":
    absltest.main()
