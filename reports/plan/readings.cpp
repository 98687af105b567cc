// What limits a step, how two steps differ, and the flags of a layout.
#include "reports/plan/readings.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "base/text.h"
#include "base/values.h"
#include "job/methods/companions.h"
#include "plan/settings.h"
#include "reports/cells.h"
#include "reports/estimate/figures.h"

namespace rankcast {
namespace {

bool is_even(const std::vector<int>& split) {
  return std::ranges::adjacent_find(split, std::not_equal_to()) == split.end();
}

bool is_stated(const Job& job, JobKey key) {
  return std::ranges::count(job.defaults, settings()[key].info.name, &Default::key) == 0;
}

/// Empty where the key is left to its default, or is off.
std::string setting_flag(const Job& job, JobKey key) {
  const Setting& setting = settings()[key];
  const std::string value = value_words(job, key);
  if (!is_stated(job, key) || value.empty() || value == "false") return {};
  std::string name(setting.short_name());
  if (setting.info.kind == KeyInfo::Kind::Boolean && value != "true")
    return fmt::format("--set {}={}", name, value);
  std::ranges::replace_if(name, [](char c) { return c == '_' || c == '.'; }, '-');
  return value == "true" ? "--" + name : fmt::format("--{} {}", name, value);
}

/// Whether the key has an effect, and so is worth a flag.
bool bears_on(const Job& job, JobKey key) {
  if (!settings()[key].applies_to(job)) return false;
  if (key == key_of<&Parallel::cp_comm>()) return job.parallel.cp > 1;
  if (key == key_of<&Parallel::moe_dispatcher>()) return job.parallel.ep > 1;
  if (key == key_of<&Training::fused_mixers>()) return !kernel_packages(*job.model).empty();
  if (settings()[key].is_of_rollout()) return job.rollout.has_value();
  return value_words(job, key) != "1";
}

/// A plan that is taken from advice may keep a further model on the host.
void add_parked_models(const Job& job, std::vector<std::string>& flags) {
  if (!job.models) return;
  for (const StatedCompanion& model : job.models->stated) {
    for (const auto& [key, value] : model.keys) {
      if (key != key_of<&Training::offload>() && key != key_of<&Training::offload_idle>()) continue;
      std::vector<std::string> items;
      for (const Node& item : one_or_many(value)) items.push_back(item.scalar());
      if (!items.empty())
        flags.push_back(fmt::format("--set models.{}.{}={}", name_of(model.role),
                                    settings()[key].short_name(), joined(items, ",")));
    }
  }
}

/// What the columns of a table of layouts show.
std::string shown_settings(const Estimate& layout) {
  const Job& job = layout.job;
  const Parallel& p = job.parallel;
  return fmt::format("{} {} {} {} {} {} {} {}", mesh_words(layout), name_of(p.schedule), p.virtual_stages,
                     p.zero, job.training.micro_batch, job.training.grad_accum, recompute_words(job),
                     value_words(job, key_of<&Training::offload>()));
}

/// A flag with a long list, such as the layers of each stage, keeps only the list's two ends.
std::string without_middle(const std::string& flag) {
  if (std::ranges::count(flag, ',') < 4) return flag;
  return flag.substr(0, flag.find(',') + 1) + "…" + flag.substr(flag.rfind(','));
}

}  // namespace

std::string value_words(const Job& job, JobKey key) {
  const Node value = settings()[key].write(job);
  std::vector<std::string> words;
  for (const Node& item : value.children()) words.push_back(item.scalar());
  return value.is_list() ? joined(words, ",") : value.scalar();
}

std::string limit_words(const Estimate& estimate) {
  const std::optional<TimePart> largest = largest_overhead(estimate);
  return largest
             ? fmt::format("{} {}", largest->short_name, format_percent(largest->time / estimate.step_time))
             : "compute";
}

std::string difference_words(const Estimate& winner, const Estimate& loser) {
  std::vector<std::string> words;
  for (const TimePart& part : largest_savings(winner, loser)) {
    words.push_back(fmt::format(
        "{} {} {}{}", format_seconds({std::abs(part.time.value)}), part.time > Seconds{} ? "less" : "more",
        part.kind == TimePart::Kind::Communication ? "exposed " : "", part.short_name));
  }
  return words.empty() ? "the same time in every part" : joined(words, ", ");
}

std::string format_cost(double cost) {
  if (cost < 100) return fmt::format("{:.2f}", cost);
  return cost < 1e6 ? format_count(std::llround(cost)) : format_amount(cost);
}

std::string short_key(std::string_view key) {
  const bool needs_section = key.starts_with("model") || key.starts_with("rollout.");
  return std::string(needs_section ? key : key.substr(key.find('.') + 1));
}

std::string change_words(std::span<const Override> changes) {
  std::vector<std::string> words;
  for (const Override& change : changes) {
    words.push_back(change.value.is_null()
                        ? "no " + short_key(change.key)
                        : fmt::format("{} = {}", short_key(change.key), typed_text(change.value)));
  }
  return joined(words, ", ");
}

std::string recompute_words(const Job& job) {
  const Training& training = job.training;
  if (training.recompute == Recompute::None && !training.recompute_modules.empty())
    return value_words(job, key_of<&Training::recompute_modules>());
  const bool is_partial = training.recompute != Recompute::None && training.recompute_layers;
  return is_partial ? fmt::format("{}×{}", name_of(training.recompute), *training.recompute_layers)
                    : std::string(name_of(training.recompute));
}

std::vector<std::string> layout_flags(const Job& job) {
  const Parallel& parallel = job.parallel;
  const Training& training = job.training;
  std::vector<std::string> flags;
  const auto add = [&](bool matters, std::string_view name, const auto& value) {
    if (matters) flags.push_back(fmt::format("--{} {}", name, value));
  };
  const auto add_switch = [&](bool matters, std::string_view name, bool value) {
    if (matters) flags.push_back(fmt::format("--{}{}", value ? "" : "no-", name));
  };
  for (const auto& [name, degree] :
       {std::pair("tp", parallel.tp), {"cp", parallel.cp}, {"pp", parallel.pp}, {"ep", parallel.ep}}) {
    add(degree > 1, name, degree);
  }
  add(job.model && job.model->moe && parallel.etp != parallel.tp, "etp", parallel.etp);
  add_switch(parallel.tp > 1, "sequence-parallel", parallel.sequence_parallel);
  if (training.engine) add(true, "engine", name_of(*training.engine));
  add(true, "zero", parallel.zero);
  add(job.model && parallel.shard_group != parallel.dp * parallel.cp, "shard-group", parallel.shard_group);
  add_switch(parallel.zero == 3, "reshard-after-forward", parallel.reshard_after_forward);
  add(parallel.pp > 1 && parallel.schedule != ScheduleKind::File, "schedule", name_of(parallel.schedule));
  add(parallel.schedule == ScheduleKind::Interleaved, "virtual-stages", parallel.virtual_stages);
  std::vector<std::string> layers;
  layers.reserve(parallel.layers_per_stage.size());
  for (const int count : parallel.layers_per_stage) layers.push_back(std::to_string(count));
  add(!is_even(parallel.layers_per_stage), "layers-per-stage", joined(layers, ","));
  add(job.model && !training.micro_batch_tokens, "micro-batch", training.micro_batch);
  add(training.micro_batch_tokens.has_value(), "micro-batch-tokens", training.micro_batch_tokens.value_or(0));
  add(job.program && training.grad_accum > 1, "grad-accum", training.grad_accum);
  add(training.recompute != Recompute::None, "recompute", name_of(training.recompute));
  add(training.recompute_layers.has_value(), "recompute-layers", training.recompute_layers.value_or(0));
  const Overlap& overlap = parallel.overlap;
  for (const auto& [name, on, key] :
       {std::tuple("overlap-grad-reduce", overlap.grad_reduce, key_of<&Overlap::grad_reduce>()),
        {"overlap-param-gather", overlap.param_gather, key_of<&Overlap::param_gather>()},
        {"overlap-tp", overlap.tp, key_of<&Overlap::tp>()},
        {"overlap-pp", overlap.pp, key_of<&Overlap::pp>()}}) {
    // No framework overlaps tp unless it is asked to.
    add_switch(job.cluster->ranks() > 1 && (on || (is_stated(job, key) && key != key_of<&Overlap::tp>())),
               name, on);
  }
  add_switch(parallel.ep > 1, "overlap-ep", overlap.ep);
  for (const JobKey key : tuned_keys()) {
    if (std::string flag = bears_on(job, key) ? setting_flag(job, key) : ""; !flag.empty())
      flags.push_back(std::move(flag));
  }
  add_parked_models(job, flags);
  return flags;
}

std::vector<std::string> telling_flags(std::span<const Estimate* const> layouts) {
  std::map<std::string, std::vector<std::size_t>> twins;
  for (std::size_t i = 0; i < layouts.size(); ++i) twins[shown_settings(*layouts[i])].push_back(i);
  std::vector<std::string> telling(layouts.size());
  for (const auto& [shown, rows] : twins) {
    if (rows.size() == 1) continue;
    std::map<std::string, std::size_t> uses;
    for (const std::size_t row : rows) {
      for (const std::string& flag : layout_flags(layouts[row]->job)) ++uses[flag];
    }
    for (const std::size_t row : rows) {
      std::vector<std::string> flags = layout_flags(layouts[row]->job);
      std::erase_if(flags, [&](const std::string& flag) { return uses[flag] == rows.size(); });
      std::ranges::transform(flags, flags.begin(), without_middle);
      telling[row] = joined(flags, " ");
    }
  }
  return telling;
}

}  // namespace rankcast
