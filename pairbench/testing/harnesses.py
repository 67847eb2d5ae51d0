"""A base class for the tests of a harness's reader."""

from collections.abc import Mapping

from absl.testing import parameterized

from pairbench.formats.metrics import Better, Unit
from pairbench.formats.workload import Harness
from pairbench.readers.harnesses import registry
from pairbench.testing import processes


class HarnessCase(parameterized.TestCase):
    """A test that hands a reader the files that its harness would have written."""

    def collect(
        self,
        harness: Harness,
        results: str = "",
        stdout: str = "",
        junit: str = "",
        better: Mapping[str, Better] | None = None,
        files: Mapping[str, str] | None = None,
    ) -> dict[str, float]:
        """Returns each figure's value by name, and keeps all that was read in `self.readings`."""
        folder = processes.new_folder(self)
        for name, text in {"results": results, "stdout": stdout, "results.xml": junit}.items():
            (folder / name).write_bytes(text.encode())
        processes.write_files(folder, files or {})
        self.readings = registry.collect(
            harness, folder / "results", folder / "stdout", better or {}
        )
        return {name.removeprefix("benchmark:"): v for name, v in self.readings.values().items()}

    def kind(self, name: str) -> tuple[Unit, Better | None]:
        """Returns the unit and the direction of a figure that `collect` read."""
        figure = self.readings.figures[f"benchmark:{name}"]
        return figure.unit, figure.better
