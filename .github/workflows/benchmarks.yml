name: Benchmarks

on:
  pull_request:
    paths-ignore: ["**/*.md", "docs/**"]
  push:
    branches: [main]
    tags: ["**"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  benchmarks:
    uses: ./.github/workflows/pairbench-measure.yml
    with:
      install: .
      driver: //tools:benchmark_history
      suite: fixtures/pairbench.toml
