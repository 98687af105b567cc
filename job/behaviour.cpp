#include "job/behaviour.h"

#include <algorithm>
#include <variant>

#include "base/document.h"
#include "base/text.h"
#include "base/values.h"
#include "job/stored_names.h"

namespace rankcast {
namespace {

struct Field {
  std::string_view name;
  std::variant<bool Behaviour::*, double Behaviour::*, std::int64_t Behaviour::*, Bytes Behaviour::*,
               LossKernel Behaviour::*, LogProbs Behaviour::*, Accumulation Behaviour::*,
               CostModel Behaviour::*, AllocatorKind Behaviour::*>
      member;
};

constexpr auto kFields = std::to_array<Field>({
    {"cost_model", &Behaviour::cost_model},
    {"allocator", &Behaviour::allocator},
    {"saves_statistics", &Behaviour::saves_statistics},
    {"copies_repeated_heads", &Behaviour::copies_repeated_heads},
    {"flattens_gradients", &Behaviour::flattens_gradients},
    {"clips_gradients", &Behaviour::clips_gradients},
    {"blas_workspaces", &Behaviour::blas_workspaces},
    {"fp8_matmul_speed", &Behaviour::fp8_matmul_speed},
    {"untuned_fp8_speed", &Behaviour::untuned_fp8_speed},
    {"most_slowdown", &Behaviour::most_slowdown},
    {"nic_contention", &Behaviour::nic_contention},
    {"host_update_gbps", &Behaviour::host_update_gbps},
    {"block_rounding", &Behaviour::block_rounding},
    {"small_segments", &Behaviour::small_segments},
    {"layers_in_queue", &Behaviour::layers_in_queue},
    {"context", &Behaviour::context},
    {"first_communicator", &Behaviour::first_communicator},
    {"further_communicator", &Behaviour::further_communicator},
    {"all_to_all_peer", &Behaviour::all_to_all_peer},
    {"most_all_to_all_peers", &Behaviour::most_all_to_all_peers},
    {"vocab_multiple", &Behaviour::vocab_multiple},
    {"fused_projections", &Behaviour::fused_projections},
    {"fused_activation", &Behaviour::fused_activation},
    {"fused_dropout", &Behaviour::fused_dropout},
    {"rope_passes", &Behaviour::rope_passes},
    {"rope_in_place", &Behaviour::rope_in_place},
    {"repeats_kv", &Behaviour::repeats_kv},
    {"copies_values", &Behaviour::copies_values},
    {"attention_copies", &Behaviour::attention_copies},
    {"softmax_in_fp32", &Behaviour::softmax_in_fp32},
    {"longest_fused_softmax", &Behaviour::longest_fused_softmax},
    {"keeps_gathered_input", &Behaviour::keeps_gathered_input},
    {"replays_whole_layer", &Behaviour::replays_whole_layer},
    {"loss", &Behaviour::loss},
    {"fused_loss", &Behaviour::fused_loss},
    {"holds_logits", &Behaviour::holds_logits},
    {"elementwise_passes", &Behaviour::elementwise_passes},
    {"transformers_modules", &Behaviour::transformers_modules},
    {"keeps_score_buffer", &Behaviour::keeps_score_buffer},
    {"shards_scales", &Behaviour::shards_scales},
    {"builds_mtp_layers", &Behaviour::builds_mtp_layers},
    {"copies_keys_and_values", &Behaviour::copies_keys_and_values},
    {"keeps_logits", &Behaviour::keeps_logits},
    {"widens_chunked_head", &Behaviour::widens_chunked_head},
    {"kept_gathered", &Behaviour::kept_gathered},
    {"most_widened", &Behaviour::most_widened},
    {"stages_saved_shards", &Behaviour::stages_saved_shards},
    {"widens_saved_state", &Behaviour::widens_saved_state},
    {"clones_saved_weights", &Behaviour::clones_saved_weights},
    {"gathers_saved_state", &Behaviour::gathers_saved_state},
    {"saves_in_turn", &Behaviour::saves_in_turn},
    {"pads_values", &Behaviour::pads_values},
    {"copies_shifted_logits", &Behaviour::copies_shifted_logits},
    {"holds_replay_ends", &Behaviour::holds_replay_ends},
    {"leaks_replay_inputs", &Behaviour::leaks_replay_inputs},
    {"dispatch_passes", &Behaviour::dispatch_passes},
    {"expert_matmul_speed", &Behaviour::grouped_matmul_speed},
    {"expert_fp8_speed", &Behaviour::grouped_fp8_speed},
    {"weighs_activations", &Behaviour::weighs_activations},
    {"extra_saved_routed", &Behaviour::extra_saved_routed},
    {"interleaves_pairs", &Behaviour::interleaves_pairs},
    {"fp8_cast_passes", &Behaviour::fp8_cast_passes},
    {"fp8_keeps_casts", &Behaviour::fp8_keeps_casts},
    {"fp8_weight_cache", &Behaviour::fp8_weight_cache},
    {"fp8_norms_cast", &Behaviour::fp8_norms_cast},
    {"fp8_gathers", &Behaviour::fp8_gathers},
    {"mamba_norm_in_kernel", &Behaviour::mamba_norm_in_kernel},
    {"fp8_activation_input", &Behaviour::fp8_activation_input},
    {"fp32_weights", &Behaviour::fp32_weights},
    {"lazy_gradients", &Behaviour::lazy_gradients},
    {"accumulation", &Behaviour::accumulation},
    {"placeholder_gradients", &Behaviour::placeholder_gradients},
    {"borrows_towers", &Behaviour::borrows_towers},
    {"scatters_gradients", &Behaviour::scatters_gradients},
    {"widens_gradients", &Behaviour::widens_gradients},
    {"wide_lookup_moments", &Behaviour::wide_lookup_moments},
    {"update_scratch_bytes", &Behaviour::update_scratch_bytes},
    {"publish_scratch_bytes", &Behaviour::publish_scratch_bytes},
    {"copies_into_buckets", &Behaviour::copies_into_buckets},
    {"optimizer_passes", &Behaviour::optimizer_passes},
    {"bucket", &Behaviour::bucket},
    {"reduction_buffer", &Behaviour::reduction_buffer},
    {"gather_buffers", &Behaviour::gather_buffers},
    {"overlap_gather_buffers", &Behaviour::overlap_gather_buffers},
    {"overlap_scatter_buffers", &Behaviour::overlap_scatter_buffers},
    {"workspace", &Behaviour::workspace},
    {"root_unit", &Behaviour::root_unit},
    {"packs_gradients", &Behaviour::packs_gradients},
    {"unpacks_weights", &Behaviour::unpacks_weights},
    {"gathers_a_layer", &Behaviour::gathers_a_layer},
    {"shard_bandwidth", &Behaviour::shard_bandwidth},
    {"defers_reduction", &Behaviour::defers_reduction},
    {"hides_tp_gradients", &Behaviour::hides_tp_gradients},
    {"scatters_sends", &Behaviour::scatters_sends},
    {"keeps_stage_output", &Behaviour::keeps_stage_output},
    {"overlap_slowdown", &Behaviour::overlap_slowdown},
    {"pipelined_share", &Behaviour::pipelined_share},
    {"syncs_each_microbatch", &Behaviour::syncs_each_microbatch},
    {"kernel_launch_us", &Behaviour::kernel_launch_us},
    {"launch_factor", &Behaviour::launch_factor},
    {"exposed_launch", &Behaviour::exposed_launch},
    {"collective_launch_us", &Behaviour::collective_launch_us},
    {"step_host_us", &Behaviour::step_host_us},
    {"publish_copy_us", &Behaviour::publish_copy_us},
    {"router_launches", &Behaviour::router_launches},
    {"expert_launches", &Behaviour::expert_launches},
    {"fused_router_launches", &Behaviour::fused_router_launches},
    {"fused_dispatch_passes", &Behaviour::fused_dispatch_passes},
    {"unfused_permute_passes", &Behaviour::unfused_permute_passes},
    {"routing_spread", &Behaviour::routing_spread},
    {"scan_speed", &Behaviour::scan_speed},
    {"sparse_attention_speed", &Behaviour::sparse_attention_speed},
    {"paired_share", &Behaviour::paired_share},
    {"dispatch_cores", &Behaviour::dispatch_cores},
    {"dispatch_bandwidth", &Behaviour::dispatch_bandwidth},
    {"dispatch_us", &Behaviour::dispatch_us},
    {"graph_launch_us", &Behaviour::graph_launch_us},
    {"graph_gap_us", &Behaviour::graph_gap_us},
    {"microbatch_host_us", &Behaviour::microbatch_host_us},
    {"fused_expert_speed", &Behaviour::fused_grouped_speed},
    {"speed_spread", &Behaviour::speed_spread},
    {"fragmentation_large", &Behaviour::fragmentation_large},
    {"fragmentation_usual", &Behaviour::fragmentation_usual},
    {"fragmentation_persistent", &Behaviour::fragmentation_persistent},
    {"fragmentation_expandable", &Behaviour::fragmentation_expandable},
    {"fragmentation_varying", &Behaviour::fragmentation_varying},
    {"idle_communicators", &Behaviour::idle_communicators},
    {"held_collectives", &Behaviour::held_collectives},
    {"pinned_cache", &Behaviour::pinned_cache},
    {"log_probs", &Behaviour::log_probs},
    {"length_spread", &Behaviour::length_spread},
    {"balances_lengths", &Behaviour::balances_lengths},
    {"budget_per_gpu", &Behaviour::budget_per_gpu},
    {"fp32_companions", &Behaviour::fp32_companions},
    {"whole_companions", &Behaviour::whole_companions},
    {"joint_critic", &Behaviour::joint_critic},
    {"streams_reference", &Behaviour::streams_reference},
    {"logits_of_prompts", &Behaviour::logits_of_prompts},
    {"measures_entropy", &Behaviour::measures_entropy},
    {"parking_speed", &Behaviour::parking_speed},
    {"sample_host_us", &Behaviour::sample_host_us},
    {"sync_tensor_us", &Behaviour::sync_tensor_us},
    {"decode_launch_us", &Behaviour::decode_launch_us},
    {"decode_step_us", &Behaviour::decode_step_us},
    {"keeps_rollout_logits", &Behaviour::keeps_rollout_logits},
    {"token_host_us", &Behaviour::token_host_us},
    {"prefill_tokens", &Behaviour::prefill_tokens},
    {"time_error", &Behaviour::time_error},
    {"memory_error", &Behaviour::memory_error},
    {"logs_full_attention", &Behaviour::logs_full_attention},
});

constexpr double kLargestFigure = 1e7;

void read(const Node& node, bool& field) { field = as_bool(node); }
void read(const Node& node, double& field) { field = as_number(node, 0, kLargestFigure); }
void read(const Node& node, std::int64_t& field) { field = as_int(node, 1); }
void read(const Node& node, Bytes& field) { field = as_bytes(node); }
template <class Enum>
void read(const Node& node, Enum& field) {
  field = as_enum<Enum>(node);
}

const Field& find_field(const Node& node) {
  const auto* const found = std::ranges::find(kFields, current_name(node.key()), &Field::name);
  if (found != kFields.end()) return *found;
  std::array<std::string_view, kFields.size()> known;
  std::ranges::transform(kFields, known.begin(), &Field::name);
  fail(node.place(), "unknown behaviour {}; {}", excerpt(node.key()), suggestion(node.key(), known));
}

/// Profiles of format 1 may say `ideal: true`, which stands for the behaviour of the profile of that name.
const Node& behaviour_for_ideal(bool is_ideal) {
  return *(is_ideal ? *embedded_document("configs/frameworks/ideal.yaml") : common_profile())
              .find("behaviour");
}

}  // namespace

const Node& common_profile() { return *embedded_document("configs/common-profile.yaml"); }

void apply_behaviour(const Node& map, Behaviour& behaviour) {
  for (const Node& node : as_map(map)) {
    if (is_retired(node.key())) continue;
    if (node.key() == "ideal") {
      apply_behaviour(behaviour_for_ideal(as_bool(node)), behaviour);
      continue;
    }
    std::visit([&](auto member) { read(node, behaviour.*member); }, find_field(node).member);
    if (std::min({behaviour.shard_bandwidth, behaviour.grouped_matmul_speed, behaviour.grouped_fp8_speed,
                  behaviour.fp8_matmul_speed, behaviour.fused_grouped_speed, behaviour.scan_speed,
                  behaviour.sparse_attention_speed, behaviour.dispatch_bandwidth, behaviour.host_update_gbps,
                  behaviour.parking_speed}) == 0)
      refuse_value(node, "would never finish", "use a value above 0");
  }
}

}  // namespace rankcast
