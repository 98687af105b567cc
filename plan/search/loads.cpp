#include "plan/search/loads.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/walk/memory.h"

namespace rankcast {
namespace {

Job relaxed(Job job) {
  Training& training = job.training;
  Parallel& parallel = job.parallel;
  // Under ZeRO 3 the casts of weights leave the passes for the gathers.
  const bool moves_casts = job.behaviour.fp32_weights || job.behaviour.fp8_gathers;
  if (parallel.zero < 3 || !moves_casts) parallel.zero = 0;
  parallel.reshard_after_forward = true;
  parallel.overlap.ep = parallel.ep > 1;
  job.behaviour.accumulation = Accumulation::InPlace;
  training.offload = training.nvme = {};
  training.offload_layers.reset();
  training.loader_mask = false;
  // With one layer recomputed, each kind of layer is lowered both ways.
  training.recompute_layers = training.recompute == Recompute::None ? std::nullopt : std::optional(1);
  return job;
}

PipelineTraits relaxed_traits(const Job& job) { return {.stages = static_cast<int>(job.parallel.pp)}; }

template <class Part>
Seconds least_time(const Workload& workload, BlockId block, std::initializer_list<Phase> phases, Part part) {
  Seconds sum;
  for (const Phase phase : phases) {
    Seconds least{std::numeric_limits<double>::infinity()};
    for (const Prices& prices : workload.prices)
      least = std::min(least, part(prices, section_of(block, phase)));
    sum += least;
  }
  return sum;
}

Load passes_of(const Workload& workload, BlockId block) {
  const auto alone = [](const Prices& prices, SectionId id) { return prices.section(id).span.gpu_to_gpu; };
  const auto at_best = [&](const Prices& prices, SectionId id) {
    return std::min(alone(prices, id), prices.section(id, Pairing::Paired).span.gpu_to_gpu);
  };
  const auto on_host = [](const Prices& prices, SectionId id) {
    return std::min(prices.section(id).span.host_to_host,
                    prices.section(id, Pairing::Paired).span.host_to_host);
  };
  const Seconds forward = least_time(workload, block, {Phase::Forward}, at_best);
  const Seconds backward = least_time(workload, block, {Phase::Backward}, at_best);
  return {forward, backward, least_time(workload, block, {Phase::Forward}, alone) - forward,
          least_time(workload, block, {Phase::Backward}, alone) - backward,
          least_time(workload, block, {Phase::Forward, Phase::Backward}, on_host)};
}

BlockLoad load_of(const Workload& workload, BlockId block) {
  BlockLoad least{passes_of(workload, block), std::numeric_limits<std::int64_t>::max()};
  least.weights = least.peak = least.load.saved = {std::numeric_limits<std::int64_t>::max()};
  for (const MemoryLedger& ledger : workload.ledgers) {
    least.load.saved = std::min(
        least.load.saved, ledger.section(section_of(block, Phase::Forward)).net[MemoryKind::Activations]);
    const auto passing = [&](Phase phase) {
      const BytesByKind& at_peak = ledger.section(section_of(block, phase)).at_peak;
      return at_peak[MemoryKind::Activations] + at_peak[MemoryKind::Temporary];
    };
    least.peak =
        std::min(least.peak, std::max(passing(Phase::Forward), least.load.saved + passing(Phase::Backward)));
    const BytesByKind& resident = ledger.section(section_of(block, Phase::Resident)).net;
    const bool has_buckets = workload.lowered->options.policy.copies_into_buckets;
    least.weights = std::min(least.weights, resident[MemoryKind::Parameters] +
                                                (has_buckets ? Bytes{} : resident[MemoryKind::Temporary]));
  }
  for (const Counts& counts : workload.counts)
    least.parameters = std::min(least.parameters, counts.parameters[block]);
  return least;
}

/// Less what a relative of the job may lack: its replicas and its further stages.
void add_overheads(const Job& job, const Workload& workload, BlockLoads& loads) {
  const MemorySummary& runtime = workload.ledger_of(0).section(section_of(kRuntimeBlock, Phase::Resident));
  const RankMemory idle = device_memory(setup_of(job), workload, {.stages = {{}}}, 0, 0, runtime);
  const Lowered& lowered = *workload.lowered;
  std::vector<bool> serves_passes(lowered.communicators.size());
  for (const OpId id : lowered.program.order) {
    if (lowered.communicator_of[id] != kNone && is_pass(lowered.program.ops[id].phase))
      serves_passes[lowered.communicator_of[id]] = true;
  }
  const auto doubtful = std::ranges::count(serves_passes, false) + (job.parallel.pp > 1 ? 1 : 0);
  const auto is_shared = [](const Tensor& tensor) { return !tensor.replicas.empty(); };
  const bool reduces = trains(job) && std::ranges::any_of(lowered.program.tensors, is_shared);
  loads.workspace = std::max(Bytes{}, idle.allocated - (reduces ? job.behaviour.reduction_buffer : Bytes{}));
  loads.outside =
      std::max(Bytes{}, idle.device - idle.reserved - job.behaviour.further_communicator * doubtful);
  if (idle.device > idle.reserved)
    loads.communicator = std::min(job.behaviour.first_communicator, job.behaviour.further_communicator);
}

BlockLoads loads_in(const Workload& workload, const Job& job) {
  const Transformer& model = *job.model;
  const Program& program = workload.lowered->program;
  const Pattern whole = program.pattern();
  BlockLoads loads{
      .parameters = std::llround(workload.lowered->parameters.stored),
      .embedding = load_of(workload, first_block(whole)),
      .head = load_of(workload, last_block(whole)),
      .shortest_pass = {std::numeric_limits<double>::infinity()},
      .ops = std::ranges::count_if(program.order, [&](OpId id) { return is_pass(program.ops[id].phase); })};
  add_overheads(job, workload, loads);
  loads.embedding.load.saved = {};
  if (model.moe && model.mtp_layers > 0) loads.head.parameters = 0;
  // Towers and an encoder run on the first stage too.
  for (const Stack& stack : std::span(program.stacks).first(program.stacks.size() - 1)) {
    if (&stack == program.stacks.data()) continue;
    for_each_block(stack.pattern, [&](BlockId block, Multiplicity each) {
      const Load one = passes_of(workload, block);
      loads.embedding.load =
          loads.embedding.load + Load{one.forward * real(each.runs), one.backward * real(each.runs)};
    });
  }
  loads.all = loads.embedding.load + loads.head.load;
  std::vector<BlockId> seen;
  for_each_layer(whole, [&](const Pattern& layer) {
    const auto index = static_cast<int>(loads.layers.size());
    loads.layers.push_back(std::ranges::find(seen, layer.block) - seen.begin());
    if (loads.layers.back() == seen.size()) {
      seen.push_back(layer.block);
      const auto kernels = [](const Prices& prices, SectionId id) {
        return prices.section(id).tally.compute;
      };
      loads.shortest_pass =
          std::min(loads.shortest_pass, least_time(workload, layer.block, {Phase::Forward}, kernels));
      const BlockId twin = program.blocks[layer.block].recomputed;
      loads.kinds.push_back({load_of(workload, layer.block),
                             load_of(workload, twin != kNone ? twin : layer.block),
                             layer_kind(model, index).experts});
    }
    const BlockLoads::Layer& kind = loads.kinds[loads.layers.back()];
    const Load& kept = kind.kept.load;
    const Load& replayed = kind.recomputed.load;
    loads.all = loads.all + Load{.forward = std::min(kept.forward, replayed.forward),
                                 .backward = std::min(kept.backward, replayed.backward),
                                 .host = std::min(kept.host, replayed.host)};
  });
  return loads;
}

}  // namespace

LoadKey load_key(const Job& job) {
  const Job least = relaxed(job);
  LoadKey key{recipe_of(least, relaxed_traits(least)), least.behaviour, least.training.attention};
  StageSplit& split = std::get<BuildOptions>(key.recipe.source).split;
  const bool gathers = least.parallel.zero == 3;
  split.shard_group = gathers && split.shard_group > 1 ? 2 : 1;
  split.dp = 1;
  // Under another order of the axes, the depth of the pipeline moves the ranks of a layer's groups.
  if (split.order == kUsualRankOrder)
    key.recipe.lowering.pipeline.stages = gathers && job.parallel.pp > 1 ? 2 : 1;
  return key;
}

std::optional<BlockLoads> block_loads(const Job& job) {
  try {
    const Job least = relaxed(job);
    return loads_in(prepare(least, relaxed_traits(job)), least);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace rankcast
