// The tables of an estimate's screen: ranks, ops and defaults.
#include <algorithm>
#include <set>

#include "base/text.h"
#include "job/document.h"
#include "reports/cells.h"
#include "reports/estimate/figures.h"
#include "reports/estimate/screen.h"

namespace rankcast {
namespace {

constexpr std::size_t kMostListed = 8;

/// The columns that say which ranks a row is about.
class RankColumns {
 public:
  explicit RankColumns(const Estimate& estimate)
      : has_count_(std::ranges::any_of(estimate.ranks, [](const RankEstimate& r) { return r.count > 1; })),
        has_stage_(estimate.job.parallel.pp > 1) {}

  [[nodiscard]] Table table(std::initializer_list<std::string_view> titles) const {
    Table table{.columns = {{"rank"}}};
    if (has_count_) table.columns.push_back({"count"});
    if (has_stage_) table.columns.push_back({"stage"});
    for (const std::string_view title : titles) table.columns.push_back({std::string(title)});
    return table;
  }

  [[nodiscard]] Row row(const RankEstimate& rank) const {
    Row row{std::to_string(rank.rank)};
    if (has_count_) row.push_back(format_count(rank.count));
    if (has_stage_) row.push_back(std::to_string(rank.stage));
    return row;
  }

 private:
  bool has_count_;
  bool has_stage_;
};

struct SizeUnit {
  std::string_view name;
  Bytes size;
};

/// A small program would be all zeros in GiB.
SizeUnit unit_for(Bytes largest) {
  if (largest >= kGiB) return {"GiB", kGiB};
  return largest >= kMiB ? SizeUnit{"MiB", kMiB} : SizeUnit{"KiB", kKiB};
}

void append_memory(Row& row, const RankEstimate& rank, Bytes unit) {
  const auto add = [&](Bytes size) { row.push_back(fmt::format("{:.1f}", size / unit)); };
  row.push_back(format_amount(real(rank.parameters)));
  for (const Bytes size : rank.memory.at_peak.bytes) add(size);
  for (const Bytes size : {rank.memory.allocated, rank.memory.reserved, rank.memory.device}) add(size);
}

Table collectives_table(const std::vector<CollectiveUse>& uses) {
  Table table{
      .columns = {
          {"collective", Align::Left}, {"axis", Align::Left}, {"ranks"}, {"size"}, {"calls"}, {"time"}}};
  for (const CollectiveUse& use : uses) {
    table.rows.push_back({std::string(name_of(use.op)), use.axis, format_count(use.group_size),
                          format_bytes(use.bytes), format_count(use.count), format_seconds(use.time)});
  }
  return table;
}

}  // namespace

void add_memory(Sheet& sheet, const Estimate& estimate, bool every_row) {
  const std::vector<RankEstimate>& ranks = estimate.ranks;
  const bool abridged = !every_row && ranks.size() > kMostListed;
  const std::set<std::size_t> kept =
      abridged ? telling_ranks(estimate, kMostListed) : std::set<std::size_t>();
  const SizeUnit unit = unit_for(estimate.peak_allocated);
  const RankColumns columns(estimate);
  Table table = columns.table(
      {"params", "weights", "grads", "optim", "activ", "temp", "allocated", "reserved", "device"});
  if (ranks.size() > 1) table.columns.push_back({"", Align::Left});
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    if (abridged && !kept.contains(i)) continue;
    Row& row = table.rows.emplace_back(columns.row(ranks[i]));
    append_memory(row, ranks[i], unit.size);
    if (i == estimate.limiting && ranks.size() > 1) {
      row.back() = painted(row.back(), Tone::Bold);
      row.emplace_back("◂");
    }
  }
  sheet.heading(fmt::format("Memory at the peak, in {}", unit.name));
  sheet.table(table);
  if (abridged) {
    sheet.line(painted(fmt::format("{} of {} classes of ranks; --all-classes lists them all.", kept.size(),
                                   format_count(std::ssize(ranks))),
                       Tone::Faint));
  }
}

void add_rank_times(Sheet& sheet, const Estimate& estimate) {
  const RankColumns columns(estimate);
  Table table = columns.table({"node", "compute", "reduce", "reshard", "bubble", "microbatches held"});
  for (const RankEstimate& rank : estimate.ranks) {
    Row& row = table.rows.emplace_back(columns.row(rank));
    row.push_back(std::to_string(rank.node));
    for (const Seconds time : {rank.time.compute, rank.time.reduce, rank.time.reshard, rank.time.bubble}) {
      row.push_back(format_seconds(time));
    }
    row.push_back(format_count(rank.peak_microbatches));
  }
  sheet.heading("Time in a step");
  sheet.table(table);
}

void add_ops(Sheet& sheet, const Estimate& estimate) {
  constexpr Align kLeft = Align::Left;
  Table table{.columns = {{"name", kLeft},
                          {"op", kLeft},
                          {"pass", kLeft},
                          {"calls"},
                          {"FLOPs"},
                          {"time"},
                          {"local shapes and reshards", kLeft}}};
  for (const OpUse& op : estimate.ops) {
    table.rows.push_back(
        {op.name, op.op, op.pass, format_count(op.count),
         op.flops > Flops{} ? fmt::format("{:.3g}", op.flops.value) : "", format_seconds(op.time),
         fmt::format("{} → {}", format_shapes(op.input_shapes), format_shapes(op.output_shapes))});
    if (op.reshards.empty()) continue;
    table.rows.emplace_back(table.columns.size()).back() = painted(reshard_words(op), Tone::Magenta);
  }
  sheet.heading("Ops, with the FLOPs and time of one call");
  sheet.table(table);
  if (estimate.collectives.empty()) return;
  sheet.heading(fmt::format("Collectives of rank {} in a step, hidden or not", estimate.ranks.front().rank));
  sheet.table(collectives_table(estimate.collectives));
}

Table defaults_table(const Job& job) {
  const Node document = to_node(job);
  Table table{.columns = {{"key", Align::Left}, {"value", Align::Left}, {"source", Align::Left}}};
  for (const Default& filled : job.defaults) {
    const Node* value = document.find_path(filled.key);
    table.rows.push_back(
        {std::string(filled.key), value != nullptr ? typed_text(*value) : "none", filled.source});
  }
  return table;
}

}  // namespace rankcast
