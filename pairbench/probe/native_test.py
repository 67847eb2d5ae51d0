"""The structure of the launcher's C sources."""

import graphlib
import re
from pathlib import Path

from absl.testing import absltest

NATIVE = Path(__file__).parent / "native"


class NativeTest(absltest.TestCase):
    def test_no_modules_include_each_other_in_a_circle(self):
        graph = graphlib.TopologicalSorter()
        for path in NATIVE.glob("*.[ch]"):
            included = set(re.findall(r'^#include "(\w+)\.h"', path.read_text(), re.MULTILINE))
            graph.add(path.stem, *included - {path.stem})
        self.assertEqual(next(graph.static_order()), "common")  # A circle raises CycleError.


if __name__ == "__main__":
    absltest.main()
