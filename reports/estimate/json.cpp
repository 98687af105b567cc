// The keys of an estimate's JSON. Scripts rely on them: add freely, but rename none.
#include "reports/estimate/json.h"
#include "job/calibration/backing.h"

#include "cluster/timings/kernel_times.h"
#include "reports/estimate/figures.h"
#include "reports/json_list.h"

namespace rankcast {
namespace {

using Shapes = std::vector<std::vector<std::int64_t>>;

void write_time(JsonWriter& json, const RankTime& time, const std::vector<std::string>& axes) {
  json.key("time").begin_object();
  json.field("compute_s", time.compute).field("reduce_s", time.reduce).field("reshard_s", time.reshard);
  json.field("bubble_s", time.bubble).field("communication_s", time.reduce + time.reshard);
  json.key("by_axis").begin_object();
  for (std::size_t axis = 0; axis < time.by_axis.size(); ++axis)
    json.field(axes.at(axis), time.by_axis[axis]);
  json.end_object();
  json.field("host_bound_s", time.host_bound).field("optimizer_s", time.optimizer);
  json.field("recompute_s", time.recompute).end_object();
}

void write_memory(JsonWriter& json, const RankMemory& memory) {
  json.key("memory").begin_object();
  using enum MemoryKind;
  const BytesByKind& held = memory.at_peak;
  json.field("parameters_bytes", held[Parameters]).field("gradients_bytes", held[Gradients]);
  json.field("optimizer_bytes", held[Optimizer]).field("activations_bytes", held[Activations]);
  json.field("temporary_bytes", held[Temporary]);
  json.field("peak_allocated_bytes", memory.allocated).field("peak_reserved_bytes", memory.reserved);
  json.field("peak_device_bytes", memory.device).field("capacity_bytes", memory.capacity);
  json.field("host_bytes", memory.host).field("peak_phase", memory.peak_phase).end_object();
}

void write_ranks(JsonWriter& json, const Estimate& estimate) {
  json.key("ranks").begin_array();
  for (const RankEstimate& rank : estimate.ranks) {
    json.begin_object().field("rank", rank.rank).field("count", rank.count);
    json.field("stage", rank.stage).field("node", rank.node).field("parameters", rank.parameters);
    if (rank.traits != RankTraits{}) {
      json.key("traits").begin_object().field("gpu", gpu_of(estimate, rank).name);
      json.field("speed", rank.traits.speed).field("link", rank.traits.link).field("nic", rank.traits.nic);
      json.end_object();
    }
    write_time(json, rank.time, estimate.axes);
    write_memory(json, rank.memory);
    json.field("peak_microbatches", rank.peak_microbatches).end_object();
  }
  json.end_array();
}

void write_collectives(JsonWriter& json, std::string_view key, const std::vector<CollectiveUse>& uses) {
  json.key(key).begin_array();
  for (const CollectiveUse& use : uses) {
    json.begin_object().field("op", name_of(use.op)).field("axis", use.axis);
    json.field("group_size", use.group_size).field("bytes", use.bytes).field("count", use.count);
    json.field("time_s", use.time).end_object();
  }
  json.end_array();
}

void write_shapes(JsonWriter& json, std::string_view key, const Shapes& shapes) {
  json.key(key).begin_array();
  for (const std::vector<std::int64_t>& shape : shapes) {
    json.begin_array();
    for (const std::int64_t size : shape) json.value(size);
    json.end_array();
  }
  json.end_array();
}

void write_ops(JsonWriter& json, const std::vector<OpUse>& ops) {
  json.key("ops").begin_array();
  for (const OpUse& op : ops) {
    json.begin_object().field("name", op.name).field("op", op.op).field("pass", op.pass);
    json.field("rank", op.rank).field("count", op.count);
    write_shapes(json, "input_shapes", op.input_shapes);
    write_shapes(json, "output_shapes", op.output_shapes);
    json.field("flops", op.flops).field("time_s", op.time);
    json.field("kernel", op.kernel ? to_node(*op.kernel) : Node());
    write_collectives(json, "reshards", op.reshards);
    json.end_object();
  }
  json.end_array();
}

void write_speed(JsonWriter& json, const Estimate& estimate) {
  json.field("model_flops", estimate.model_flops).field("step_time_s", estimate.step_time);
  write_list(json, "step_time_range_s", estimate.step_time_range);
  json.field("tokens_per_s", estimate.tokens_per_s);
  json.field("tokens_per_s_per_gpu", tokens_per_s_per_gpu(estimate));
  json.field("model_tflops_per_gpu", model_tflops_per_gpu(estimate));
  json.field("mfu", estimate.mfu).field("logged_mfu", estimate.logged_mfu);
  if (estimate.measured_share) json.field("measured_share", estimate.measured_share);
}

void write_backing(JsonWriter& json, const Estimate& estimate) {
  const std::optional<Backing> backing = backing_of(estimate);
  if (!backing) return;
  json.key("evidence").begin_object().field("summary", backing->words).field("runs", backing->runs);
  json.field("sources", backing->sources)
      .field("own_runs", backing->own_runs)
      .field("most_gpus", backing->most_gpus);
  if (const std::optional<NextRun>& next = backing->next_run) {
    json.key("next_run").begin_object().field("summary", next->words).field("gpus", next->gpus);
    write_list(json, "step_time_range_s", next->range);
    json.end_object();
  }
  json.end_object();
}

void write_verdict(JsonWriter& json, const Estimate& estimate) {
  const RankEstimate& limiting = limiting_rank(estimate);
  json.field("peak_allocated_bytes", estimate.peak_allocated);
  json.field("peak_reserved_bytes", estimate.peak_reserved).field("peak_device_bytes", estimate.peak_device);
  json.field("capacity_bytes", limiting.memory.capacity);
  json.field("fits", estimate.fits).field("verdict", name_of(estimate.verdict));
  json.field("headroom_bytes", estimate.headroom).field("memory_margin_bytes", estimate.memory_margin);
  json.field("limiting_rank", limiting.rank).field("peak_phase", limiting.memory.peak_phase);
  json.field("host_memory_bytes", estimate.host_memory)
      .field("host_shortfall_bytes", estimate.host_shortfall);
}

}  // namespace

void write_estimate_fields(JsonWriter& json, const Estimate& estimate) {
  json.field("job", to_node(estimate.job));
  json.key("defaults").begin_object();
  for (const Default& filled : estimate.job.defaults) json.plain_key(filled.key).value(filled.source);
  json.end_object();
  json.field("parameters", estimate.parameters).field("active_parameters", estimate.active_parameters);
  json.field("tower_parameters", estimate.tower_parameters);
  if (estimate.trained_parameters) json.field("trained_parameters", estimate.trained_parameters);
  json.field("gpus", estimate.gpus);
  write_speed(json, estimate);
  write_backing(json, estimate);
  write_verdict(json, estimate);
  json.key("phases").begin_array();
  for (const PhaseEstimate& phase : estimate.phases) {
    json.begin_object().field("name", name_of(phase.phase)).field("time_s", phase.time);
    json.field("peak_device_bytes", phase.peak_device).end_object();
  }
  json.end_array();
  write_ranks(json, estimate);
  write_collectives(json, "collectives", estimate.collectives);
  if (!estimate.ops.empty()) write_ops(json, estimate.ops);
  write_list(json, "warnings", estimate.warnings);
}

void write_tensors(JsonWriter& json, std::string_view key, std::span<const LiveTensors> tensors) {
  json.key(key).begin_array();
  for (const LiveTensors& live : tensors) {
    json.begin_object().field("block", live.block).field("name", live.name).field("kind", name_of(live.kind));
    write_list(json.field("dtype", name_of(live.dtype)), "shape", live.shape);
    json.field("count", live.count).field("bytes", live.bytes).end_object();
  }
  json.end_array();
}

void write_critical_parts(JsonWriter& json, std::string_view key, const Recording& recording) {
  json.key(key).begin_array();
  for (const CriticalPart& part : recording.critical_parts) {
    json.begin_object().field("what", part.what).field("time_s", part.time).end_object();
  }
  json.end_array();
}

void write_memory_peak(JsonWriter& json, const Estimate& estimate) {
  const RankRecording& recorded = estimate.recording->ranks.at(estimate.limiting);
  json.key("memory_peak").begin_object().field("rank", limiting_rank(estimate).rank);
  write_tensors(json.field("time_s", recorded.peak_time), "tensors", recorded.at_peak);
  json.end_object();
}

void write_critical_path(JsonWriter& json, const Estimate& estimate) {
  write_critical_parts(json.key("critical_path").begin_object(), "parts", *estimate.recording);
  json.key("stretches").begin_array();
  for (const CriticalStretch& stretch : estimate.recording->critical_path) {
    json.begin_object().field("rank", estimate.ranks.at(stretch.rank).rank);
    json.field("activity", name_of(stretch.activity)).field("start_s", stretch.start);
    json.field("end_s", stretch.end).end_object();
  }
  json.end_array().end_object();
}

}  // namespace rankcast
