// The changes that may save time.
#include <algorithm>

#include "base/values.h"
#include "plan/advice/lever_list.h"
#include "plan/divisors.h"

namespace rankcast {
namespace {

class SpeedLevers : LeverList {
 public:
  using LeverList::LeverList;

  std::vector<Lever> for_speed() && {
    add_each("training.micro_batch", around(training_.micro_batch, replica_batch()));
    add_switch("parallel.sequence_parallel", parallel_.tp > 1 && !parallel_.sequence_parallel);
    add_other_degrees();
    add_overlap();
    add_leaner_kernels();
    add_faster_settings();
    add(offered(key_of<&Training::compile>(), {SettingUse::Start}));
    add_less_recomputation();
    add_other_sharding();
    if (!training_.offload.empty()) add({{{"training.offload", Node()}}});
    add_faster_links();
    add_lower_precision();
    return std::move(levers_);
  }

 private:
  /// The divisors of `number` within a factor of four of `current`.
  static Sizes around(std::int64_t current, std::int64_t number) {
    Sizes sizes = divisors(number, 4 * current);
    std::erase_if(sizes, [&](std::int64_t size) { return size == current || 4 * size < current; });
    return sizes;
  }

  void add_other_degrees() {
    add_each("parallel.tp", around(parallel_.tp, parallel_.tp * parallel_.dp));
    add_each("parallel.cp", around(parallel_.cp, parallel_.cp * parallel_.dp));
    add_depths(around(parallel_.pp, parallel_.pp * parallel_.dp));
    if (job_.model->moe) add_each("parallel.ep", around(parallel_.ep, job_.model->moe->experts));
    if (parallel_.pp == 1) return;
    add_balance();
    std::vector<Overrides> chunks;
    for (std::int64_t count = 1; count <= std::min<std::int64_t>(16, (job_.model->layers + 2) / parallel_.pp);
         ++count) {
      if (count != parallel_.virtual_stages)
        chunks.push_back(with_split(set("parallel.virtual_stages", count), count * parallel_.pp));
    }
    add(std::move(chunks));
    add({{set("parallel.schedule", "zb-h1")},
         {set("parallel.schedule", "zb-v")},
         {set("parallel.schedule", "dualpipe-v")}});
  }

  void add_overlap() {
    const Overlap& overlap = parallel_.overlap;
    add_switch("parallel.overlap.grad_reduce", !overlap.grad_reduce);
    add_switch("parallel.overlap.param_gather", !overlap.param_gather && parallel_.zero > 0);
    add_switch("parallel.overlap.tp", !overlap.tp && parallel_.tp > 1);
    add_switch("parallel.overlap.pp", !overlap.pp && parallel_.pp > 1);
    add_switch("parallel.overlap.ep", !overlap.ep && parallel_.ep > 1);
  }

  void add_faster_settings() {
    for (const JobKey key : tuned_keys()) add(offered(key, {SettingUse::Timed, SettingUse::Finish}));
  }

  void add_less_recomputation() {
    if (!training_.recompute_modules.empty()) add({{{"training.recompute_modules", Node()}}});
    if (training_.recompute == Recompute::None) return;
    std::vector<Overrides> notches = recomputing(1, recomputed_layers() - 1);
    notches.push_back({set("training.recompute", "none")});
    if (training_.recompute == Recompute::Full) notches.push_back({set("training.recompute", "op")});
    add(std::move(notches));
  }

  void add_other_sharding() {
    Sizes stages{0, 1, 2, 3};
    std::erase(stages, parallel_.zero);
    add_zero_stages(stages);
    if (parallel_.zero < 2) return;
    add_each("parallel.shard_group", below(parallel_.shard_group, parallel_.dp * parallel_.cp));
    if (parallel_.zero == 3 && parallel_.reshard_after_forward)
      add({{set("parallel.reshard_after_forward", "false")}});
  }

  void add_faster_links() {
    const Cluster& cluster = *job_.cluster;
    if (cluster.nodes > 1)
      add({{{"cluster.network.nic_bandwidth", to_node(cluster.network.nic_bandwidth * 2.0)}}},
          AdviceKind::Hardware);
    if (gpus() > 1)
      add({{{"cluster.intra_node.bandwidth", to_node(cluster.intra_node.bandwidth * 2.0)}}},
          AdviceKind::Hardware);
    if (cluster.network.oversubscription > 1)
      add({{set("cluster.network.oversubscription", 1)}}, AdviceKind::Hardware);
  }
};

}  // namespace

std::vector<Lever> speed_levers(const Job& job) { return SpeedLevers(job).for_speed(); }

}  // namespace rankcast
