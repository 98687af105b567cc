#include "sim/walk/balance.h"

#include <algorithm>
#include <ranges>

namespace rankcast {

Seconds block_time(const Workload& workload, BlockId block) {
  Seconds time;
  for (const Phase phase : {Phase::Forward, Phase::Backward, Phase::Weights}) {
    time += workload.prices_of(0, 0).section(section_of(block, phase)).span.gpu_to_gpu;
  }
  return time;
}

// Each layer goes to the stage with the least work, and there to the lightest chunk. A tie goes to the later
// one, which holds fewer microbatches.
std::vector<int> balance_layers(const Job& job, const Workload& workload, const Schedule& schedule) {
  const TransformerBlocks& blocks = *workload.lowered.blocks;
  const LayerKind usual = layer_kind(*job.model, job.model->layers - 1);
  const Seconds layer = block_time(workload, std::max(blocks.layer(usual, false), blocks.layer(usual, true)));
  std::vector<int> layers(schedule.chunks);
  std::vector<double> chunk_load(schedule.chunks);  // in layers
  chunk_load.front() += block_time(workload, blocks.embedding) / layer;
  chunk_load.back() += block_time(workload, blocks.head) / layer;
  std::vector<double> stage_load(schedule.actions.size());
  for (int chunk = 0; chunk < schedule.chunks; ++chunk)
    stage_load[schedule.stage_of[chunk]] += chunk_load[chunk];

  for (int dealt = 0; dealt < job.model->layers; ++dealt) {
    const int chunk = std::ranges::min(std::views::iota(0, schedule.chunks), {}, [&](int each) {
      return std::tuple(stage_load[schedule.stage_of[each]], chunk_load[each], -each);
    });
    ++layers[chunk];
    ++chunk_load[chunk];
    ++stage_load[schedule.stage_of[chunk]];
  }
  return layers;
}

}  // namespace rankcast
