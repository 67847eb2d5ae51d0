name: Publish

on:
  workflow_run:
    workflows: [Benchmarks]
    types: [completed]

permissions:
  actions: read
  contents: write
  id-token: write
  pages: write
  pull-requests: write

jobs:
  publish:
    uses: ./.github/workflows/pairbench-publish.yml
    with:
      driver: //tools:benchmark_history
