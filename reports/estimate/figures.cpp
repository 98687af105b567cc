// Picks the ranks that matter, parts a step's time, and puts a job into words.
#include "reports/estimate/figures.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text.h"
#include "job/methods/passes.h"
#include "job/resolve/program_outline.h"

namespace rankcast {
namespace {

template <class Enum>
std::string members(EnumSet<Enum> set) {
  std::vector<std::string> names;
  for (const auto& [name, value] : names_of(Enum{})) {
    if (set.contains(value) && name == name_of(value)) names.emplace_back(name);
  }
  return joined(names, ", ");
}

std::string sharding_words(const Job& job) {
  const Parallel& parallel = job.parallel;
  const bool is_hybrid = job.model && parallel.shard_group < parallel.dp * parallel.cp;
  return fmt::format("ZeRO-{}{}", parallel.zero,
                     is_hybrid ? " in groups of " + format_count(parallel.shard_group) : "");
}

/// "distill with teacher qwen2.5-72b".
std::string method_words(const Job& job) {
  std::vector<std::string> others;
  for (const Companion& one : job.models ? job.models->resolved : std::vector<Companion>()) {
    const bool is_another = *one.model != *job.model && !one.model->name.empty();
    others.push_back(std::string(name_of(one.role)) + (is_another ? ' ' + excerpt(one.model->name) : ""));
  }
  return std::string(name_of(job.training.method)) + (others.empty() ? "" : " with " + listed(others, "and"));
}

}  // namespace

std::set<std::size_t> telling_ranks(const Estimate& estimate, std::size_t most) {
  using Rank = const RankEstimate&;
  const std::vector<RankEstimate>& ranks = estimate.ranks;
  const auto busiest = static_cast<std::size_t>(&busiest_rank(estimate) - ranks.data());
  std::set<std::size_t> picked{estimate.limiting, busiest, 0, ranks.size() - 1};
  const auto add_unless = [&](const auto& are_alike) {
    // Ever finer strides spread the picks over the list.
    for (std::size_t stride = std::bit_floor(ranks.size()); stride > 0; stride /= 2) {
      for (std::size_t i = 0; i < ranks.size() && picked.size() < most; i += stride) {
        const auto is_like_this = [&](std::size_t entry) { return are_alike(ranks[entry], ranks[i]); };
        if (std::ranges::none_of(picked, is_like_this)) picked.insert(i);
      }
    }
  };
  if (ranks.size() <= most) add_unless([](Rank a, Rank b) { return a.rank == b.rank; });
  add_unless([](Rank a, Rank b) { return a.traits == b.traits; });
  add_unless([](Rank a, Rank b) { return a.stage == b.stage; });
  add_unless([](Rank a, Rank b) { return a.memory.device == b.memory.device; });
  return picked;
}

const Gpu& gpu_of(const Estimate& estimate, const RankEstimate& rank) {
  return estimate.job.cluster->gpus.at(rank.traits.gpu);
}

std::string model_title(const Job& job) {
  if (!job.model) return "program";
  return job.model->name.empty() ? "transformer" : excerpt(job.model->name);
}

std::string parameter_words(const Estimate& estimate) {
  const auto amount = [](std::int64_t count) { return format_amount(static_cast<double>(count)); };
  std::string words = amount(estimate.parameters) + " parameters";
  if (estimate.active_parameters < estimate.parameters && estimate.job.model && estimate.job.model->moe) {
    words += fmt::format(", {} active", amount(estimate.active_parameters));
  }
  if (estimate.tower_parameters > 0)
    words += fmt::format(", {} more in towers", amount(estimate.tower_parameters));
  if (estimate.trained_parameters) words += fmt::format(", {} trained", amount(*estimate.trained_parameters));
  return words;
}

std::string gpu_words(const Estimate& estimate) {
  std::vector<std::string> names;
  for (const Gpu& gpu : estimate.job.cluster->gpus) names.push_back(excerpt(gpu.name));
  return fmt::format("{} × {}", format_count(estimate.gpus), listed(names, "and"));
}

std::string framework_words(const Job& job) {
  const bool assumed = std::ranges::count(job.defaults, "training.framework", &Default::key) > 0;
  return excerpt(job.training.framework) + (assumed ? " (assumed)" : "");
}

std::string job_title(const Estimate& estimate) {
  return fmt::format("{} ({}) on {} with {}", model_title(estimate.job), parameter_words(estimate),
                     gpu_words(estimate), framework_words(estimate.job));
}

std::vector<std::string> degree_words(const Job& job) {
  std::vector<std::string> words;
  const Parallel& parallel = job.parallel;
  const auto add_degree = [&](std::string_view axis, std::int64_t size) {
    if (size > 1) words.push_back(fmt::format("{} {}", axis, format_count(size)));
  };
  if (job.program) {
    const std::vector<NamedAxis> axes = split_axes_of(*job.program);
    for (const NamedAxis& axis : axes) add_degree(excerpt(axis.name), axis.size);
    if (job.program->find("meshes") == nullptr) add_degree("dp", parallel.dp);
    add_degree("pp", parallel.pp);
    return words;
  }
  add_degree("tp", parallel.tp);
  add_degree("cp", parallel.cp);
  add_degree("pp", parallel.pp);
  add_degree("dp", parallel.dp);
  add_degree("ep", parallel.ep);
  return words;
}

std::string mesh_words(const Estimate& estimate) {
  return estimate.gpus > 1 ? joined(degree_words(estimate.job), " ") : "one GPU";
}

std::vector<std::string> layout_words(const Job& job) {
  std::vector<std::string> words = degree_words(job);
  const Parallel& parallel = job.parallel;
  if (parallel.sequence_parallel && parallel.tp > 1) words.emplace_back("sequence parallel");
  if (parallel.zero > 0 && parallel.dp * parallel.cp > 1) words.push_back(sharding_words(job));
  if (parallel.pp > 1 && job.training.device_map) words.emplace_back("device map");
  if (parallel.pp > 1 && !job.training.device_map)
    words.emplace_back(parallel.schedule_csv ? "schedule from a file" : name_of(parallel.schedule));
  if (parallel.pp > 1 && parallel.virtual_stages > 1) {
    words.back() += fmt::format(", {} chunks a rank", parallel.virtual_stages);
  }
  return words;
}

std::string batch_words(const Training& training) {
  const int each = sequences_in_item(training);
  std::string items = format_count(training.global_batch);
  if (each > 1) items += each == 2 ? " pairs" : fmt::format(" × {}", each);
  return fmt::format("batch {} × {} tokens", items, format_count(training.seq_len));
}

std::vector<std::string> training_words(const Job& job) {
  const Training& training = job.training;
  std::vector<std::string> words;
  if (training.mode != Mode::Train || !job.model)
    words.push_back(fmt::format("mode {}", name_of(training.mode)));
  if (training.method != Method::Lm) words.push_back(method_words(job));
  if (job.model) words.push_back(batch_words(training));
  if (job.model && mean_length(job) < real(training.seq_len))
    words.push_back(fmt::format("mean length {}, packing {}", format_count(std::llround(mean_length(job))),
                                name_of(training.packing)));
  if (training.micro_batch_tokens) {
    words.push_back(fmt::format("microbatches of {} tokens", format_count(*training.micro_batch_tokens)));
  } else {
    words.push_back(fmt::format("{} microbatch{} of {}", format_count(training.grad_accum),
                                training.grad_accum == 1 ? "" : "es",
                                format_count(job.model ? training.micro_batch : batch_of(*job.program))));
  }
  words.emplace_back(name_of(training.precision));
  if (training.recompute != Recompute::None) {
    words.push_back(fmt::format("recompute {}", name_of(training.recompute)));
    if (training.recompute_layers) words.back() += fmt::format(" on {} layers", *training.recompute_layers);
  }
  if (!training.recompute_modules.empty())
    words.push_back("recompute " + members(training.recompute_modules));
  if (!training.offload.empty()) words.push_back("offload " + members(training.offload));
  if (training.lora) words.push_back(fmt::format("LoRA rank {}", training.lora->rank));
  if (training.compile) words.emplace_back("compiled");
  return words;
}

std::string verdict_word(Verdict verdict) {
  if (verdict == Verdict::Oom) return "Out of memory";
  return verdict == Verdict::Fits ? "Fits" : "Tight";
}

bool pages_optimizer(const Job& job) {
  const Training& training = job.training;
  return training.paged_optimizer && !training.offload.contains(Offload::Optimizer);
}

std::string headroom_words(const Estimate& estimate) {
  if (estimate.host_shortfall > Bytes{}) {
    std::string host = format_bytes(estimate.host_shortfall) + " too much in host memory";
    if (estimate.headroom >= Bytes{}) return host;
    return fmt::format("{} too much on the GPU, and {}", format_bytes(-estimate.headroom), host);
  }
  if (estimate.headroom == Bytes{} && estimate.verdict == Verdict::Tight) {
    return pages_optimizer(estimate.job) ? "no room unless some of the optimizer's state is paged out"
                                         : "no room unless the allocator gives up its cache";
  }
  std::string words = estimate.headroom >= Bytes{} ? format_bytes(estimate.headroom) + " to spare"
                                                   : format_bytes(-estimate.headroom) + " too much";
  if (estimate.verdict == Verdict::Tight) {
    words += fmt::format(", within the estimate's error of {}", format_bytes(estimate.memory_margin));
  }
  return words;
}

std::string rank_words(const Estimate& estimate, const RankEstimate& rank) {
  const bool has_stages = estimate.job.parallel.pp > 1;
  return fmt::format("rank {}{}", rank.rank, has_stages ? fmt::format(" (stage {})", rank.stage) : "");
}

std::string format_gib(Bytes size) { return fmt::format("{:.1f}", size / kGiB); }

std::string format_shape(std::span<const std::int64_t> shape) {
  std::vector<std::string> sizes;
  for (const std::int64_t size : shape) sizes.push_back(std::to_string(size));
  return '[' + joined(sizes, ", ") + ']';
}

std::string format_shapes(std::span<const std::vector<std::int64_t>> shapes) {
  std::vector<std::string> texts;
  for (const std::vector<std::int64_t>& shape : shapes) texts.push_back(format_shape(shape));
  return joined(texts, " ");
}

std::string reshard_words(const OpUse& op) {
  std::vector<std::string> words;
  words.reserve(op.reshards.size());
  for (const CollectiveUse& use : op.reshards) {
    words.push_back(fmt::format("{} of {} over {}", name_of(use.op), format_bytes(use.bytes), use.axis));
  }
  return joined(words, ", ");
}

}  // namespace rankcast
