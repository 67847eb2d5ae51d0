"""Checks that the reusable workflows still take what they took in the release."""

from pathlib import Path

import yaml
from absl.testing import absltest

from tools.released.interface import describe_workflow, losses, released


class WorkflowsTest(absltest.TestCase):
    def test_inputs_secrets_and_outputs(self):
        current = {}
        for path in Path(__file__).parents[2].glob(".github/workflows/pairbench-*.yml"):
            current |= describe_workflow(path.name, yaml.safe_load(path.read_bytes()))
        self.assertEmpty(list(losses(released("workflows"), current)))


if __name__ == "__main__":
    absltest.main()
