// How fast a million chunks are read from an index and dealt to 16,384 workers.
#include <fmt/core.h>

#include "cpu_time.h"
#include "runs/shards/shard_plan.h"

namespace {

using namespace rankcast;

std::string index_text(int count) {
  std::string chunks;
  for (int chunk = 0; chunk < count; ++chunk) {
    const int items = 1000 + (chunk % 97);
    chunks +=
        fmt::format(R"({}{{"chunk_bytes": {}, "chunk_size": {}, "dim": {}, "filename": "chunk-0-{}.bin"}})",
                    chunk == 0 ? "" : ", ", items * 65'536, items, items * 16'384, chunk);
  }
  return R"({"chunks": [)" + chunks + R"(], "config": {}})";
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  const std::string text = index_text(1'000'000);
  const auto parse = [&] { return parse_chunk_index(text, {}); };
  fmt::print("parsing an index of {} MB: {:.2f} s\n\n", text.size() / 1'000'000,
             bench::cpu_time(parse).value);

  const ChunkIndex index = parse();
  fmt::print("{:<8} {:>8} {:>24}\n", "rule", "dealing", "with loads and warnings");
  for (const ShardRule& rule : kShardRules) {
    const DataLoader loader{.nodes = 256,
                            .ranks_per_node = 8,
                            .workers = 8,
                            .batch_size = 4,
                            .epoch = 3,
                            .rule = rule,
                            .drop_last = true};
    fmt::print("{:<8} {:>6.2f} s {:>22.2f} s\n", rule.name,
               bench::cpu_time([&] { return deal_epoch(index, loader); }).value,
               bench::cpu_time([&] { return plan_shards(index, {loader}); }).value);
  }
}
