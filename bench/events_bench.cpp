// How fast event files are read. Megatron's are the hard case: one small scalar in each record.
#include <benchmark/benchmark.h>

#include "runs/events/event_reader.h"
#include "support/event_files.h"
#include "support/scratch.h"

namespace rankcast {
namespace {

std::string megatron_events(int steps) {
  std::string bytes;
  for (int step = 1; step <= steps; ++step) {
    for (const std::string tag : {"lm loss", "learning-rate", "batch-size", "loss-scale", "grad-norm", "num-zeros"}) {
      bytes += test::scalar_record(tag, step, 1.0 / step);
      bytes += test::scalar_record(tag + " vs samples", std::int64_t{256} * step, 1.0 / step);
    }
  }
  return bytes;
}

void read_events(benchmark::State& state, const TagFilter& keep) {
  static const std::string bytes = megatron_events(150'000);
  const test::Scratch scratch;
  const std::string file = scratch.write("events.out.tfevents.1.host", bytes);
  while (state.KeepRunning()) benchmark::DoNotOptimize(read_scalars(file, keep));
  state.SetBytesProcessed(state.iterations() * std::ssize(bytes));
}

bool is_loss(std::string_view tag) { return tag == "lm loss"; }

BENCHMARK_CAPTURE(read_events, every_tag, TagFilter())->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(read_events, one_tag, TagFilter(is_loss))->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace rankcast
