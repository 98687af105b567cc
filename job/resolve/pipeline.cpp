// The schedule, the chunks of each rank and the layers of each chunk.
#include <algorithm>
#include <numeric>

#include "graph/program.h"
#include "graph/totals.h"
#include "job/keys/notation.h"
#include "job/limits.h"
#include "job/methods/passes.h"
#include "job/resolve/draft.h"
#include "model/program.h"

namespace rankcast {
namespace {

using enum ScheduleKind;

bool is_v_shaped(ScheduleKind schedule) { return schedule == ZbV || schedule == DualPipeV; }

bool chunks_from_file(Draft& draft) {
  const Parallel& p = draft.job.parallel;
  const std::int64_t chunks = chunks_in_schedule(*p.schedule_csv);
  if (chunks == 0) {
    return draft.refuse<&Parallel::schedule>(
        "the schedule has no actions; write a row a rank, with cells such as 0F0 and 0B0");
  }
  if (chunks % p.pp != 0) {
    return draft.refuse<&Parallel::schedule>(
        "the schedule has {} chunks, which pp = {} does not divide; use pp = {}", chunks, p.pp,
        Divisors{chunks, p.pp});
  }
  draft.fill<&Parallel::virtual_stages>(static_cast<int>(chunks / p.pp), "the schedule's chunks / pp");
  if (p.virtual_stages != chunks / p.pp) {
    return draft.refuse<&Parallel::virtual_stages>(
        "virtual_stages = {}, but the schedule has {} chunks on pp = {} ranks; use {}, or leave it out",
        p.virtual_stages, chunks, p.pp, chunks / p.pp);
  }
  return true;
}

bool settle_chunks(Draft& draft) {
  const Parallel& p = draft.job.parallel;
  if (p.schedule == File) return chunks_from_file(draft);
  const std::int64_t listed = std::ssize(p.layers_per_stage);
  const bool may_interleave = p.schedule == Interleaved || !draft.has<&Parallel::schedule>();
  if (may_interleave && p.pp > 1 && listed > p.pp && listed % p.pp == 0) {
    draft.fill<&Parallel::virtual_stages>(static_cast<int>(listed / p.pp),
                                          "the entries of layers_per_stage / pp");
  }
  if (p.schedule == Interleaved || is_v_shaped(p.schedule))
    draft.fill<&Parallel::virtual_stages>(2, "the schedule");
  if (p.virtual_stages > 1) draft.fill<&Parallel::schedule>(Interleaved, "virtual_stages above 1");
  return true;
}

bool check_chunks(const Draft& draft) {
  const Parallel& p = draft.job.parallel;
  if (p.schedule == File) return true;
  if (p.schedule == Interleaved && p.virtual_stages == 1) {
    return draft.refuse<&Parallel::virtual_stages>(
        "schedule = interleaved needs several chunks a rank, but virtual_stages = 1; use 2 or more, or "
        "schedule = 1f1b");
  }
  const int needed = is_v_shaped(p.schedule) ? 2 : 1;
  if (p.schedule != Interleaved && p.virtual_stages != needed) {
    return draft.refuse<&Parallel::virtual_stages>(
        "schedule = {} needs virtual_stages = {}, not {}; leave it out, or use schedule = interleaved",
        name_of(p.schedule), needed, p.virtual_stages);
  }
  if (p.pp == 1 && p.virtual_stages > 1) {
    return draft.refuse<&Parallel::virtual_stages, &Parallel::schedule>(
        "schedule = {} with virtual_stages = {} needs a pipeline, but pp = 1; raise pp, or leave both out",
        name_of(p.schedule), p.virtual_stages);
  }
  if (p.schedule == DualPipe && p.pp % 2 != 0) {
    return draft.refuse<&Parallel::pp, &Parallel::schedule>(
        "schedule = dualpipe needs an even pp, not {}; use {}, or schedule = dualpipe-v", p.pp,
        Multiples{2, p.pp});
  }
  return true;
}

bool check_microbatches(const Draft& draft) {
  const Parallel& p = draft.job.parallel;
  const Training& t = draft.job.training;
  const std::int64_t per_microbatch = t.micro_batch * p.dp;

  if ((p.schedule == DualPipe || p.schedule == DualPipeV) && t.grad_accum < 2 * p.pp) {
    return draft.refuse<&Parallel::schedule>(
        "schedule = {} needs at least 2 * pp = {} microbatches, but grad_accum = {}; use global_batch = {} "
        "or more",
        name_of(p.schedule), 2 * p.pp, t.grad_accum, 2 * p.pp * per_microbatch);
  }
  if (p.schedule == DualPipe && t.grad_accum % 2 != 0) {
    return draft.refuse<&Parallel::schedule>(
        "schedule = dualpipe needs an even number of microbatches, but grad_accum = {}; "
        "use global_batch = {}",
        t.grad_accum, Multiples{2 * per_microbatch, t.global_batch});
  }
  return true;
}

bool check_pipeline_limits(const Draft& draft) {
  const Parallel& p = draft.job.parallel;
  const std::int64_t chunks = p.pp * p.virtual_stages;
  const std::int64_t microbatches = draft.job.training.grad_accum;
  if (chunks > kMostPipelineChunks) {
    return draft.refuse<&Parallel::virtual_stages, &Parallel::pp, &Parallel::schedule>(
        "pp * virtual_stages = {} * {} is above the limit; use at most {} chunks", p.pp, p.virtual_stages,
        kMostPipelineChunks);
  }
  if (chunks * microbatches > kMostPasses) {
    return draft.refuse<&Training::grad_accum, &Training::global_batch>(
        "pp * virtual_stages * grad_accum = {} * {} * {} is above the limit of {}; use at most {} "
        "microbatches",
        p.pp, p.virtual_stages, microbatches, kMostPasses, kMostPasses / chunks);
  }
  return true;
}

bool split_evenly(Draft& draft, int layers) {
  const Parallel& p = draft.job.parallel;
  const std::int64_t chunks = p.pp * p.virtual_stages;
  if (layers % p.pp != 0) {
    return draft.refuse<&Parallel::pp>(
        "pp = {} does not divide layers = {}; use pp = {}, or set layers_per_stage to balanced or to a list",
        p.pp, layers, Divisors{layers, p.pp});
  }
  if (layers % chunks != 0) {
    return draft.refuse<&Parallel::virtual_stages, &Parallel::schedule>(
        "pp * virtual_stages = {} * {} does not divide layers = {}; use virtual_stages = {}, or set "
        "layers_per_stage to balanced or to a list",
        p.pp, p.virtual_stages, layers, Divisors{layers / p.pp, p.virtual_stages});
  }
  draft.fill<&Parallel::layers_per_stage>(std::vector<int>(chunks, static_cast<int>(layers / chunks)),
                                          "an even split");
  return true;
}

/// Accelerate's device map gives each GPU but the last an equal share of the weights and a layer and a
/// quarter more, and keeps room for the largest module on the first (get_balanced_memory and
/// infer_auto_device_map in utils/modeling.py).
bool split_by_device_map(Draft& draft) {
  const Job& job = draft.job;
  const Transformer& model = *job.model;
  if (job.parallel.zero > 0 || job.parallel.tp * job.parallel.cp * job.parallel.virtual_stages > 1 ||
      job.parallel.schedule != OneFOneB || !trains(job) || !roles_of(job.training.method).empty()) {
    return draft.refuse<&Training::device_map>(
        "device_map is modelled for training one model that nothing else splits or shards; leave it out");
  }
  if (model.tied_embeddings) {
    return draft.refuse<&Training::device_map>(
        "device_map puts a tied head on the first GPU, which is not modelled; use one GPU for each process");
  }
  // In 16-bit weights. The tables and the towers are not quantized.
  const std::optional<Lora>& lora = job.training.lora;
  const double share = lora && is_low_bit(lora->base_dtype) ? bytes_of(lora->base_dtype, 2).real() / 4 : 1;
  const double table = real(model.vocab * model.hidden);
  const ParameterCount count = count_parameters(build_program(model, {}));
  const double layer = share * (count.stored - 2 * table) / model.layers;
  const double towers = count.towers;
  const double room = (layer * model.layers + 2 * table + towers) / real(job.parallel.pp) + 1.25 * layer;
  std::vector<int> layers;
  int left = model.layers;
  for (int stage = 0; stage + 1 < job.parallel.pp; ++stage) {
    const double taken = stage == 0 ? towers + table + std::max(table, layer) : 0;
    left -= layers.emplace_back(std::clamp(static_cast<int>((room - taken) / layer), 0, left));
  }
  layers.push_back(left);
  draft.fill<&Parallel::layers_per_stage>(layers, "Accelerate's device map");
  return true;
}

bool check_split(const Draft& draft, int layers) {
  const Parallel& p = draft.job.parallel;
  const std::int64_t chunks = p.pp * p.virtual_stages;
  if (p.layers_per_stage.empty()) {
    // The embedding and the loss can each fill a chunk.
    if (chunks <= layers + 2) return true;
    return draft.refuse<&Parallel::virtual_stages, &Parallel::pp>(
        "pp * virtual_stages = {} * {} leaves chunks empty with layers = {}; use at most {} chunks", p.pp,
        p.virtual_stages, layers, layers + 2);
  }
  if (std::ssize(p.layers_per_stage) != chunks) {
    return draft.refuse<&Parallel::layers_per_stage>(
        "layers_per_stage has {} entries, but pp * virtual_stages = {} * {}; give {} entries, or balanced",
        p.layers_per_stage.size(), p.pp, p.virtual_stages, chunks);
  }
  const int sum = std::accumulate(p.layers_per_stage.begin(), p.layers_per_stage.end(), 0);
  if (sum != layers) {
    return draft.refuse<&Parallel::layers_per_stage>(
        "layers_per_stage adds up to {}, but layers = {}; make it add up to {}, or use balanced", sum, layers,
        layers);
  }
  return true;
}

}  // namespace

bool settle_pipeline(Draft& draft, int layers) {
  return settle_chunks(draft) && check_chunks(draft) && check_pipeline_limits(draft) &&
         (!draft.job.training.device_map || draft.job.parallel.pp == 1 || split_by_device_map(draft)) &&
         (draft.has<&Parallel::layers_per_stage>() ? check_split(draft, layers)
                                                   : split_evenly(draft, layers)) &&
         check_microbatches(draft);
}

}  // namespace rankcast
