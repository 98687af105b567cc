// rankcast shards: which data each worker reads in an epoch.
#include <algorithm>
#include <limits>

#include "base/text.h"
#include "base/values.h"
#include "cli/command.h"
#include "cli/console.h"
#include "reports/runs/shards_report.h"

namespace rankcast::cli {
namespace {

std::vector<Option> shards_options() {
  using enum Option::Kind;
  const std::vector<Option> loader{
      {"nodes", Value, "N", "Nodes (default 1)"},
      {"ranks-per-node", Value, "N", "Data-parallel ranks on each node (default 1)"},
      {"workers", Value, "N", "DataLoader workers of each rank (default 1; 0 counts as 1)"},
      {"batch-size", Value, "N", "Items in a batch of one rank (default 1)"},
      {"seed", Value, "N", "The shuffle seed (default 42)"},
      {"epoch", Value, "N", "The epoch, counted from 1 (default 1)"},
      {"rule", Value, "RELEASE", "A litdata release from 0.2.17 on, or fair. Default: 0.2.71"},
      {"drop-last", Negatable, "", "Drop items to even out the ranks (default: with several ranks)"},
      {"shuffle", Negatable, "", "Shuffle chunks and items (default: on)"},
      {"max-cache-bytes", Value, "SIZE", "Each node's cache, in bytes or as 100GB (default: all fits)"},
  };
  const std::vector<Option> dataset{
      {"block-size", Value, "N", "Count items as blocks of N tokens, as TokensLoader does"},
      {"chunks", Value, "N", "Without an index: the number of chunks"},
      {"chunk-size", Value, "N", "Without an index: the items in each chunk"},
      {"chunk-bytes", Value, "SIZE", "Without an index: the size of each chunk"},
  };
  const std::vector<Option> views{
      {"per-worker", Switch, "", "List each worker's chunks in the table"},
      {"items", Switch, "", "List each worker's items in reading order"},
      {"resume-samples", Value, "N", "Where workers go on after each rank has yielded N samples"},
  };
  return in_group("Data loader", loader) + in_group("Dataset", dataset) + views;
}

/// A bare number is bytes, as the flag's name says.
Bytes size_option(const Arguments& arguments, std::string_view name) {
  const Node* node = arguments.find(name);
  if (node == nullptr) return {};
  return parse_number(node->scalar()) ? Bytes{as_integer(*node)} : as_bytes(*node);
}

ChunkIndex read_dataset(const Arguments& arguments) {
  const bool described =
      arguments.has("chunks") || arguments.has("chunk-size") || arguments.has("chunk-bytes");
  if (described == !arguments.operands.empty()) {
    fail({}, "give either a litdata index.json, or --chunks and --chunk-size{}",
         described ? ", not both" : "");
  }
  if (!described) return read_chunk_index(arguments.operands.front());
  const std::int64_t count = as_amount(arguments.required("chunks"), 1, kMostChunks);
  const DataChunk chunk{as_integer(arguments.required("chunk-size"), 1),
                        size_option(arguments, "chunk-bytes")};
  return {std::vector(count, chunk), Place::flag("--chunks")};
}

DataLoader read_loader(const Arguments& arguments) {
  DataLoader loader;
  const auto read = [&](std::string_view name, std::int64_t& value, std::int64_t least) {
    const Node* node = arguments.find(name);
    if (node != nullptr) value = as_integer(*node, least, std::numeric_limits<std::uint32_t>::max());
  };
  const auto is_on = [&](std::string_view name, bool otherwise) {
    const Node* node = arguments.find(name);
    return node == nullptr ? otherwise : as_bool(*node);
  };
  read("nodes", loader.nodes, 1);
  read("ranks-per-node", loader.ranks_per_node, 1);
  read("workers", loader.workers, 0);
  read("batch-size", loader.batch_size, 1);
  read("seed", loader.seed, 0);
  read("epoch", loader.epoch, 1);
  loader.workers = std::max<std::int64_t>(loader.workers, 1);
  std::vector<std::string> warnings;
  if (const Node* rule = arguments.find("rule")) loader.rule = as_shard_rule(*rule, warnings);
  for (const std::string& warning : warnings) warn(warning);
  loader.drop_last = is_on("drop-last", loader.nodes > 1 || loader.ranks_per_node > 1);
  loader.shuffle = is_on("shuffle", true);
  loader.cache = size_option(arguments, "max-cache-bytes");
  return loader;
}

Status run_shards(const Arguments& arguments) {
  ShardRequest request{.loader = read_loader(arguments), .list_items = arguments.has("items")};
  if (const Node* samples = arguments.find("resume-samples")) request.resume_samples = as_integer(*samples);
  ChunkIndex index = read_dataset(arguments);
  if (const Node* block = arguments.find("block-size")) index = index.in_token_blocks(as_length(*block));

  const ShardPlan plan = plan_shards(index, request);
  print(render_shards(index, plan, arguments.format, arguments.has("per-worker")));
  for (const std::string& warning : plan.warnings) warn(warning);
  return Status::Done;
}

}  // namespace

Command shards_command() {
  return {.name = "shards",
          .summary = "Show which data each worker reads in an epoch",
          .operands = "[INDEX.json]",
          .examples =
              {"rankcast shards index.json --nodes 4 --ranks-per-node 8 --workers 4 --batch-size 8 --epoch 2",
               "rankcast shards --chunks 1000 --chunk-size 512 --nodes 3 --epoch 2 --rule fair"},
          .options = shards_options,
          .run = run_shards};
}

}  // namespace rankcast::cli
