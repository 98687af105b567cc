// Formats a shard plan.
#include "reports/runs/shards_report.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "reports/cells.h"
#include "reports/json_list.h"
#include "reports/sheet.h"

namespace rankcast {
namespace {

/// A row for each entry, or if there are too many to read, for the lightest and the heaviest few.
template <class Entry>
Table abridged(std::vector<Column> columns, std::vector<Entry> entries, const auto& row, const auto& weight) {
  constexpr std::int64_t kMostRows = 16;
  constexpr std::int64_t kAtEachEnd = 3;
  Table table{.columns = std::move(columns)};
  const std::int64_t count = std::ssize(entries);
  const std::int64_t hidden = count > kMostRows ? count - (2 * kAtEachEnd) : 0;
  if (hidden > 0) std::ranges::stable_sort(entries, {}, weight);
  for (std::int64_t i = 0; i < count; ++i) {
    if (hidden > 0 && i == kAtEachEnd) {
      table.rows.emplace_back(table.columns.size()).front() =
          fmt::format("({} rows between)", format_count(hidden));
      i += hidden;
    }
    table.rows.push_back(row(entries[i]));
  }
  return table;
}

void write_worker(JsonWriter& json, const ShardPlan& plan, std::int64_t worker) {
  const WorkerShare& share = plan.dealing.shares[worker];
  json.begin_object()
      .field("rank", worker / plan.loader.workers)
      .field("worker", worker % plan.loader.workers);
  json.key("chunks").begin_array();
  for (const ChunkSlice& slice : share) json.value(slice.chunk);
  json.end_array().key("intervals").begin_array();
  for (const ChunkSlice& slice : share) json.begin_array().value(slice.begin).value(slice.end).end_array();
  json.end_array();
  if (!plan.items.empty()) write_list(json, "items", plan.items[worker]);
  if (!plan.resume.empty()) {
    const ResumePoint& point = plan.resume[worker];
    json.key("resume").begin_object().field("consumed", point.consumed).field("chunk_pos", point.slice);
    json.field("offset", point.offset).field("next_item", point.next_item);
    json.field("remaining", point.remaining).end_object();
  }
  json.end_object();
}

std::string shards_json(const ChunkIndex& index, const ShardPlan& plan) {
  JsonWriter json;
  json.begin_object()
      .field("format", 1)
      .field("rule", plan.loader.rule.name)
      .field("epoch", plan.loader.epoch);
  json.field("drop_last", plan.loader.drop_last);
  json.key("dataset").begin_object().field("chunks", index.chunks().size()).field("items", index.items());
  json.field("size_bytes", index.size()).field("tokens", index.tokens()).end_object();
  json.field("items_read", plan.coverage.read).field("items_never_read", plan.coverage.never_read);
  json.field("items_read_more_than_once", plan.coverage.read_more_than_once);
  write_list(json, "warnings", plan.warnings);
  json.key("nodes").begin_array();
  for (const NodeStorage& node : plan.nodes) {
    json.begin_object().field("node", &node - plan.nodes.data()).field("chunks", node.chunks);
    json.field("held_bytes", node.held).field("downloaded_bytes", node.downloaded).end_object();
  }
  json.end_array().key("ranks").begin_array();
  for (const RankReading& rank : plan.ranks) {
    json.begin_object().field("rank", &rank - plan.ranks.data()).field("items", rank.items);
    json.field("batches", rank.batches).field("idle_workers", rank.idle_workers).end_object();
  }
  json.end_array().key("workers").begin_array();
  for (std::int64_t worker = 0; worker < std::ssize(plan.dealing.shares); ++worker)
    write_worker(json, plan, worker);
  return json.end_array().end_object().text() + '\n';
}

void add_heading(Sheet& sheet, const ChunkIndex& index, const ShardPlan& plan) {
  const DataLoader& loader = plan.loader;
  std::string dataset =
      counted(index.items(), "item") + " in " + counted(std::ssize(index.chunks()), "chunk");
  if (index.size() > Bytes{}) dataset += ", " + format_bytes(index.size());
  if (const auto tokens = index.tokens()) dataset += ", " + counted(*tokens, "token");
  sheet.line(dataset + '.');
  sheet.line(fmt::format("{} x {} x {}, batches of {}, drop_last {}.", counted(loader.nodes, "node"),
                         counted(loader.ranks_per_node, "rank"), counted(loader.workers, "worker"),
                         loader.batch_size, loader.drop_last ? "on" : "off"));
  sheet.line(fmt::format("Epoch {} under rule {} ({}) reads {}.", loader.epoch, loader.rule.name,
                         loader.shuffle ? fmt::format("seed {}", loader.seed) : "no shuffle",
                         counted(plan.coverage.read, "item")));
  sheet.line(fmt::format("Never read: {}. Read more than once: {}.", format_count(plan.coverage.never_read),
                         format_count(plan.coverage.read_more_than_once)));
}

/// A row for each run of neighbouring ranks with equal loads.
Table ranks_table(const ShardPlan& plan) {
  struct Run {
    RankReading load;
    std::int64_t first, last;
  };
  std::vector<Run> runs;
  for (std::int64_t rank = 0; rank < std::ssize(plan.ranks); ++rank) {
    if (runs.empty() || runs.back().load != plan.ranks[rank]) runs.push_back({plan.ranks[rank], rank, rank});
    runs.back().last = rank;
  }
  const auto row = [](const Run& run) -> Row {
    return {run.first == run.last ? std::to_string(run.first) : fmt::format("{}-{}", run.first, run.last),
            format_count(run.load.items), format_count(run.load.batches),
            format_count(run.load.idle_workers)};
  };
  return abridged({{"ranks", Align::Left}, {"items each"}, {"batches each"}, {"idle workers each"}}, runs,
                  row, [](const Run& run) { return run.load.items; });
}

Table nodes_table(const ChunkIndex& index, const ShardPlan& plan) {
  const auto size = [&](Bytes bytes) { return index.size() > Bytes{} ? format_bytes(bytes) : "-"; };
  std::vector<std::size_t> nodes(plan.nodes.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  const auto row = [&](std::size_t node) -> Row {
    const NodeStorage& load = plan.nodes[node];
    return {std::to_string(node), format_count(load.chunks), size(load.held), size(load.downloaded)};
  };
  return abridged(
      {{"node", Align::Left}, {"chunks"}, {"holds"}, {"downloads"}}, nodes, row,
      [&](std::size_t node) { return std::pair(plan.nodes[node].held, plan.nodes[node].chunks); });
}

Table ranks_csv(const ShardPlan& plan) {
  Table table{.columns = csv_columns(
                  "rank node items batches idle_workers node_chunks node_held_bytes node_downloaded_bytes")};
  for (std::int64_t rank = 0; rank < std::ssize(plan.ranks); ++rank) {
    const std::int64_t node = rank / plan.loader.ranks_per_node;
    const RankReading& load = plan.ranks[rank];
    const NodeStorage& host = plan.nodes[node];
    table.rows.push_back(cells(rank, node, load.items, load.batches, load.idle_workers, host.chunks,
                               host.held, host.downloaded));
  }
  return table;
}

template <class Element, class Word>
std::string spaced(const std::vector<Element>& elements, Word word) {
  std::string text;
  for (const Element& element : elements) text += (text.empty() ? "" : " ") + word(element);
  return text;
}

Table workers_table(const ShardPlan& plan) {
  Table table{.columns = csv_columns("rank worker count")};
  if (!plan.resume.empty())
    append(table.columns, csv_columns("consumed chunk_pos offset next_item remaining"));
  table.columns.push_back({"chunk[begin:end]", Align::Left});
  if (!plan.items.empty()) table.columns.push_back({"items", Align::Left});

  for (std::int64_t worker = 0; worker < std::ssize(plan.dealing.shares); ++worker) {
    const WorkerShare& share = plan.dealing.shares[worker];
    Row row = cells(worker / plan.loader.workers, worker % plan.loader.workers, count_items(share));
    if (!plan.resume.empty()) {
      const ResumePoint& point = plan.resume[worker];
      append(row, cells(point.consumed, point.slice, point.offset, point.next_item, point.remaining));
    }
    row.push_back(
        spaced(share, [](const ChunkSlice& s) { return fmt::format("{}[{}:{}]", s.chunk, s.begin, s.end); }));
    if (!plan.items.empty())
      row.push_back(spaced(plan.items[worker], [](std::int64_t item) { return cell(item); }));
    table.rows.push_back(std::move(row));
  }
  return table;
}

}  // namespace

std::string render_shards(const ChunkIndex& index, const ShardPlan& plan, Format format, bool per_worker) {
  if (format == Format::Json) return shards_json(index, plan);
  const bool workers = per_worker || !plan.items.empty() || !plan.resume.empty();
  if (format == Format::Csv) return render(workers ? workers_table(plan) : ranks_csv(plan), format);
  Sheet sheet(format);
  add_heading(sheet, index, plan);
  const auto add = [&](const Table& table) {
    sheet.gap();
    sheet.table(table);
  };
  add(ranks_table(plan));
  add(nodes_table(index, plan));
  if (workers) add(workers_table(plan));
  return sheet.text();
}

}  // namespace rankcast
