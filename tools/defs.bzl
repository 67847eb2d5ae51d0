"""pairbench's public Starlark API. See docs/bazel.md."""

load("//tools/rules:benchmark.bzl", _pairbench_benchmark = "pairbench_benchmark")
load("//tools/rules:fixture.bzl", _pairbench_fixture = "pairbench_fixture")
load("//tools/rules:workload.bzl", _pairbench_workload = "pairbench_workload")

pairbench_benchmark = _pairbench_benchmark
pairbench_fixture = _pairbench_fixture
pairbench_workload = _pairbench_workload
