// How fast event files are read. Megatron's are the hard case: one small scalar in each record.
#include <fmt/core.h>

#include "cpu_time.h"
#include "runs/events/event_reader.h"
#include "support/event_files.h"
#include "support/scratch.h"

namespace {

using namespace rankcast;

std::string megatron_events(int steps) {
  std::string bytes;
  for (int step = 1; step <= steps; ++step) {
    for (const std::string tag :
         {"lm loss", "learning-rate", "batch-size", "loss-scale", "grad-norm", "num-zeros"}) {
      bytes += test::scalar_record(tag, step, 1.0 / step);
      bytes += test::scalar_record(tag + " vs samples", std::int64_t{256} * step, 1.0 / step);
    }
  }
  return bytes;
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  const test::Scratch scratch;
  const std::string file = scratch.write("events.out.tfevents.1.host", megatron_events(150'000));
  const double megabytes = static_cast<double>(std::filesystem::file_size(file)) / 1e6;
  const auto report = [&](std::string_view name, const TagFilter& keep) {
    const Seconds time = bench::cpu_time([&] { return read_scalars(file, keep); });
    fmt::print("{:.0f} MB, {}: {:.0f} MB/s\n", megabytes, name, megabytes / time.value);
  };
  report("every tag", {});
  report("one tag", [](std::string_view tag) { return tag == "lm loss"; });
}
