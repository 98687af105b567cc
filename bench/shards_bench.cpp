// How fast a million chunks are read from an index and dealt to 16,384 workers.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "runs/shards/shard_plan.h"

namespace rankcast {
namespace {

const std::string& index_text() {
  static const std::string text = [] {
    std::string chunks;
    for (int chunk = 0; chunk < 1'000'000; ++chunk) {
      const int items = 1000 + (chunk % 97);
      chunks += fmt::format(R"({}{{"chunk_bytes": {}, "chunk_size": {}, "dim": {}, "filename": "chunk-0-{}.bin"}})",
                            chunk == 0 ? "" : ", ", items * 65'536, items, items * 16'384, chunk);
    }
    return R"({"chunks": [)" + chunks + R"(], "config": {}})";
  }();
  return text;
}

DataLoader third_epoch(benchmark::State& state) {
  const ShardRule& rule = kShardRules.at(state.range());
  state.SetLabel(std::string(rule.name));
  return {.nodes = 256, .ranks_per_node = 8, .workers = 8, .batch_size = 4, .epoch = 3, .rule = rule, .drop_last = true};
}

void read_index(benchmark::State& state) {
  const std::string& text = index_text();
  while (state.KeepRunning()) benchmark::DoNotOptimize(parse_chunk_index(text, {}));
  state.SetBytesProcessed(state.iterations() * std::ssize(text));
}

void deal(benchmark::State& state) {
  const ChunkIndex index = parse_chunk_index(index_text(), {});
  const DataLoader loader = third_epoch(state);
  while (state.KeepRunning()) benchmark::DoNotOptimize(deal_epoch(index, loader));
}

/// Also deals the epoch before, for the downloads, and counts the items that are dropped or repeated.
void deal_and_sum_up(benchmark::State& state) {
  const ChunkIndex index = parse_chunk_index(index_text(), {});
  const DataLoader loader = third_epoch(state);
  while (state.KeepRunning()) benchmark::DoNotOptimize(plan_shards(index, {loader}));
}

BENCHMARK(read_index)->Unit(benchmark::kMillisecond);
BENCHMARK(deal)->DenseRange(0, kShardRules.size() - 1)->Unit(benchmark::kMillisecond);
BENCHMARK(deal_and_sum_up)->DenseRange(0, kShardRules.size() - 1)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace rankcast
