#include "job/run.h"

#include "base/values.h"
#include "job/limits.h"

namespace rankcast {
namespace {

Rampup read_rampup(const Node& map) {
  Fields fields(map);
  Rampup rampup{as_integer(fields.required("start_batch"), 1, kLargestBatch),
                as_integer(fields.required("increment"), 1, kLargestBatch),
                as_amount(fields.required("samples")), map.place()};
  fields.finish();
  return rampup;
}

std::optional<Seconds> read_duration(const Node* value) {
  if (value == nullptr) return std::nullopt;
  const Seconds duration = as_seconds(*value);
  if (duration <= Seconds{}) refuse_value(*value, "is no time at all", "use one such as 30 min");
  return duration;
}

}  // namespace

RunSettings read_run(const Node* section) {
  RunSettings run;
  if (section == nullptr) return run;
  Fields fields(*section);
  if (const Node* rampup = fields.optional("rampup")) run.rampup = read_rampup(*rampup);
  if (const Node* rate = fields.optional("storage_bandwidth")) run.storage_bandwidth = as_bandwidth(*rate);
  run.checkpoint_pause = read_duration(fields.optional("checkpoint_pause"));
  const Node* interval = fields.optional("checkpoint_interval");
  const Node* mtbf = fields.optional("node_mtbf");
  const Node* restart = fields.optional("restart_time");
  if (const Node* pue = fields.optional("pue")) run.pue = as_number(*pue, 1, 10);
  fields.finish();

  run.checkpoint_interval = read_duration(interval);
  run.node_mtbf = read_duration(mtbf);
  if (restart != nullptr) run.restart_time = as_seconds(*restart);
  if (restart != nullptr && mtbf == nullptr)
    refuse_value(*restart, "has no failures to follow", "state run.node_mtbf too");
  for (const Node* value : {interval, mtbf}) {
    if (value != nullptr && !run.storage_bandwidth && !run.checkpoint_pause) {
      refuse_value(*value, "needs the cost of a checkpoint",
                   "state run.storage_bandwidth or run.checkpoint_pause too");
    }
  }
  return run;
}

std::vector<KeyInfo> run_keys() {
  using enum KeyInfo::Kind;
  return {
      {"run.rampup", Map, "The batch grows to global_batch as the run begins"},
      {"run.rampup.start_batch", Integer, "Sequences in the first step"},
      {"run.rampup.increment", Integer, "Sequences by which the batch grows each time"},
      {"run.rampup.samples", Count, "Sequences trained on until the batch is full"},
      {"run.storage_bandwidth", Quantity, "The rate at which all ranks together write a checkpoint"},
      {"run.checkpoint_pause", Quantity, "How long a save holds up training. Default: the whole write"},
      {"run.checkpoint_interval", Quantity, "Training time between saves. Default: the best for node_mtbf"},
      {"run.node_mtbf", Quantity, "One node's mean time between failures. Default: nothing fails"},
      {"run.restart_time", Quantity, "From a failure until training resumes. Default: 0 s"},
      {"run.pue", Number, "The site's power over that of the GPUs alone. Default: 1"},
  };
}

}  // namespace rankcast
