// The options of scalars, check and shards.
#include <algorithm>
#include <limits>

#include "api/options/requests.h"
#include "base/text.h"
#include "base/values.h"

namespace rankcast::api {
namespace {

/// A bare number is bytes, as the flag's name says.
Bytes size_option(const Arguments& arguments, std::string_view name) {
  const Node* node = arguments.find(name);
  if (node == nullptr) return {};
  return parse_number(node->scalar()) ? Bytes{as_integer(*node)} : as_bytes(*node);
}

std::variant<std::string, ChunkIndex> dataset_of(const Arguments& arguments) {
  const bool described = arguments.has_any({"chunks", "chunk-size", "chunk-bytes"});
  if (described == !arguments.operands.empty()) {
    fail({}, "give either a litdata index.json, or --chunks and --chunk-size{}",
         described ? ", not both" : "");
  }
  if (!described) return arguments.operands.front();
  const std::int64_t count = as_amount(arguments.required("chunks"), 1, kMostChunks);
  const DataChunk chunk{as_integer(arguments.required("chunk-size"), 1),
                        size_option(arguments, "chunk-bytes")};
  return ChunkIndex(std::vector(count, chunk), Place::flag("--chunks"));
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
  loader.drop_last = is_on("drop-last", loader.nodes > 1 || loader.ranks_per_node > 1);
  loader.shuffle = is_on("shuffle", true);
  loader.cache = size_option(arguments, "max-cache-bytes");
  return loader;
}

}  // namespace

std::vector<Option> scalars_options() {
  return {{"tag", Option::Kind::Repeated, "TAG", "Keep only this tag, and list its points"}};
}

std::vector<Option> check_options() {
  using enum Option::Kind;
  const std::string updating = "Updating";
  return {
      {"golden", Value, "FILE", "Megatron's golden values, in either layout (required)"},
      {"metric", Repeated, "NAME", "Only this metric (default: all of the golden file)"},
      {"exact", Switch, "", "Require the loss and the zero counts to match to five decimals"},
      {"margin", Repeated, "NAME=X",
       "The margin of a metric, or of all loss, zeros, time or memory: time=15%"},
      {"junit", Value, "FILE", "Also write a JUnit XML report"},
      {"update", Switch, "", "Write the run's values to the golden file", {}, updating},
      {"layout", Value, "map|list", "The layout to write (default: as before, or map)", {}, updating},
      {"step-interval", Value, "N", "Keep every Nth step (default: as before, or 5)", {}, updating},
  };
}

GoldenRequest<CheckSettings> check_request(const Arguments& arguments) {
  arguments.refuse({"layout", "step-interval"}, "this needs --update; a check follows the golden file");
  CheckSettings settings{.exact = arguments.has("exact"), .metrics = arguments.texts("metric")};
  for (const Node& margin : arguments.all("margin")) settings.margins.push_back(as_margin(margin));
  return {arguments.operands.front(), arguments.required("golden").scalar(), std::move(settings)};
}

GoldenRequest<UpdateSettings> update_request(const Arguments& arguments) {
  arguments.refuse({"exact", "margin", "junit"},
                   "this belongs to a check; leave it out, or leave out --update");
  UpdateSettings settings{.metrics = arguments.texts("metric")};
  if (const Node* layout = arguments.find("layout")) settings.layout = as_enum<GoldenLayout>(*layout);
  if (const Node* interval = arguments.find("step-interval")) settings.step_interval = as_int(*interval, 1);
  return {arguments.operands.front(), arguments.required("golden").scalar(), std::move(settings)};
}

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

ShardsRequest shards_request(const Arguments& arguments) {
  ShardsRequest request{.dataset = dataset_of(arguments),
                        .question = {.loader = read_loader(arguments), .list_items = arguments.has("items")}};
  if (const Node* block = arguments.find("block-size")) request.block_size = as_length(*block);
  if (const Node* rule = arguments.find("rule")) request.release = *rule;
  if (const Node* samples = arguments.find("resume-samples"))
    request.question.resume_samples = as_integer(*samples);
  return request;
}

}  // namespace rankcast::api
