// Five benchmarks, of which the one numbered 2 does PERCENT percent of its work.
#include <benchmark/benchmark.h>

#include <cstdint>

// Volatile, so that both builds have the same code at the same addresses.
static volatile long percents[5] = {100, 100, PERCENT, 100, 100};

static void Mix(benchmark::State& state) {
  const long steps = percents[state.range(0)] * 20 * (1 + state.range(0));
  uint64_t x = 1;
  for (auto _ : state) {
    for (long step = 0; step < steps; step++) x = (x ^ x >> 31) * 0x9e3779b97f4a7c15 + 1;
    benchmark::DoNotOptimize(x);
  }
}

BENCHMARK(Mix)->DenseRange(0, 4);
BENCHMARK_MAIN();
