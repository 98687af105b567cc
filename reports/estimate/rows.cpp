// The columns of an estimate's CSV, and of a table with a job a row.
#include "reports/estimate/rows.h"

#include "base/text.h"
#include "reports/cells.h"
#include "reports/estimate/figures.h"

namespace rankcast {
namespace {

constexpr std::string_view kJobFigures =
    "step_time_s tokens_per_s tokens_per_s_per_gpu model_tflops_per_gpu mfu verdict headroom_bytes "
    "limiting_rank";

Row job_figures(const Estimate& estimate) {
  return cells(estimate.step_time, estimate.tokens_per_s, tokens_per_s_per_gpu(estimate),
               model_tflops_per_gpu(estimate), estimate.mfu, name_of(estimate.verdict), estimate.headroom,
               limiting_rank(estimate).rank);
}

}  // namespace

Table rank_rows(const Estimate& estimate) {
  Table table{.columns =
                  csv_columns("rank count stage node parameters compute_s reduce_s reshard_s bubble_s")};
  for (const std::string& axis : estimate.axes) table.columns.push_back({axis + "_communication_s"});
  for (const auto& kind : names_of(MemoryKind{}))
    table.columns.push_back({std::string(kind.name) + "_bytes"});
  append(table.columns,
         csv_columns("peak_allocated_bytes peak_reserved_bytes peak_device_bytes capacity_bytes "
                     "host_bytes peak_microbatches peak_phase"));
  append(table.columns, csv_columns(kJobFigures));
  const Row of_job = job_figures(estimate);
  for (const RankEstimate& rank : estimate.ranks) {
    const RankTime& time = rank.time;
    const RankMemory& memory = rank.memory;
    Row& row = table.rows.emplace_back(cells(rank.rank, rank.count, rank.stage, rank.node, rank.parameters,
                                             time.compute, time.reduce, time.reshard, time.bubble));
    for (const Seconds on_axis : time.by_axis) row.push_back(cell(on_axis));
    for (const Bytes size : memory.at_peak.bytes) row.push_back(cell(size));
    append(row, cells(memory.allocated, memory.reserved, memory.device, memory.capacity, memory.host,
                      rank.peak_microbatches, memory.peak_phase));
    append(row, of_job);
  }
  return table;
}

Table op_rows(const Estimate& estimate) {
  Table table{.columns =
                  csv_columns("name op pass rank count input_shapes output_shapes flops time_s reshards")};
  for (const OpUse& op : estimate.ops) {
    table.rows.push_back(cells(op.name, op.op, op.pass, op.rank, op.count, format_shapes(op.input_shapes),
                               format_shapes(op.output_shapes), op.flops, op.time, reshard_words(op)));
  }
  return table;
}

std::vector<Column> job_columns(Format format) {
  if (format != Format::Csv) {
    return {{"model", Align::Left},  {"GPUs"}, {"layout", Align::Left}, {"step"}, {"MFU"}, {"peak GiB"},
            {"verdict", Align::Left}};
  }
  std::vector<Column> list = csv_columns("model gpu gpus framework tp cp pp dp ep zero micro_batch");
  append(list, csv_columns(kJobFigures));
  append(list, csv_columns("peak_allocated_bytes peak_reserved_bytes peak_device_bytes"));
  return list;
}

std::vector<std::string> job_row(const Estimate& estimate, Format format) {
  const Job& job = estimate.job;
  if (format != Format::Csv) {
    return cells(model_title(job), format_count(estimate.gpus), joined(degree_words(job), " "),
                 format_seconds(estimate.step_time), format_percent(estimate.mfu),
                 format_gib(estimate.peak_device), name_of(estimate.verdict));
  }
  const Parallel& parallel = job.parallel;
  Row row =
      cells(model_title(job), job.cluster->gpu().name, estimate.gpus, job.training.framework, parallel.tp,
            parallel.cp, parallel.pp, parallel.dp, parallel.ep, parallel.zero, job.training.micro_batch);
  append(row, job_figures(estimate));
  append(row, cells(estimate.peak_allocated, estimate.peak_reserved, estimate.peak_device));
  return row;
}

}  // namespace rankcast
