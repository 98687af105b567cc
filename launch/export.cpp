// Writes a job for a target, and proves the text by importing it.
#include "launch/export.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/values.h"
#include "job/loader.h"
#include "job/methods/companions.h"
#include "job/profile/profile.h"
#include "launch/frameworks.h"
#include "launch/import.h"
#include "launch/shell/evaluate.h"

namespace rankcast {
namespace {

using launch::KeyValues;

/// Keys that tell what the data is like, which no launch file does.
constexpr std::string_view kOfTheData =
    "training.mean_seq_len rollout.mean_prompt_len rollout.mean_completion_len";

std::vector<std::string_view> target_names() {
  std::vector<std::string_view> names;
  for (const LaunchFormat* format : launch_formats()) {
    if (format->write != nullptr) names.push_back(format->name);
  }
  return names;
}

bool is_elsewhere(std::string_view key, const Job& job, Target target) {
  const std::string patterns = target->elsewhere(job);
  return std::ranges::any_of(split(patterns, ' '),
                             [&](std::string_view pattern) { return shell::matches(pattern, key); });
}

/// Another tool's script may have left a job with costs that the target never has. Its text then takes less
/// memory than the estimate says, which is no reason to refuse it.
void forgive_waste(KeyValues& wanted, KeyValues& launched) {
  for (const auto& [key, leanest] : {std::pair{"training.loader_mask", "false"},
                                     {"training.startup", "sharded"},
                                     {"training.lora.upcast", "false"},
                                     {"training.fp32_embeddings", "false"},
                                     {"training.router_loss", "none"}}) {
    if (launched.contains(key) && launched[key] == leanest) wanted[key] = leanest;
  }
  if (wanted["training.startup"] != "sharded") return;
  for (KeyValues* keys : {&wanted, &launched}) keys->erase("training.startup_dtype");
}

/// The script saves in the job's way where the target has a flag for that. Any way that takes no more will
/// do, and whether to save at all is left to the arguments.
bool saves_as_leanly(const Job& job, const Job& launched) {
  const Save wanted = job.training.save;
  const Saving& framework = job.behaviour;
  return wanted == Save::None || launched.training.save <= wanted || framework.clones_saved_weights ||
         (wanted == Save::Weights && !framework.gathers_saved_state);
}

/// An estimate only warns of what the target's release stops at, as the job may be meant for another release.
void check_release(const Job& job, Target target) {
  const Training& t = job.training;
  std::vector<std::string> profiles{t.framework_file.empty() ? t.framework : t.framework_file};
  if (!target->profile.empty() && t.framework_file.empty()) profiles.emplace_back(target->profile);
  for (const std::string& name : profiles) {
    const auto profile = load_profile(Node::text(name), {});
    for (const LaunchRule& rule : profile->rules) {
      if (rule.verdict == LaunchRule::Verdict::NeedsRelease && rule.when.holds(job))
        fail({}, "{} cannot run {}: {}; {}", target->release, rule.when.describe(job), rule.reason,
             rule.remedy);
    }
  }
}

/// What a script for pretraining has no place for at all.
void check_pretraining(const Job& job, Target target) {
  const Training& t = job.training;
  const auto refuse = [&](std::string_view what, std::string_view other) {
    fail({},
         "the script for {} trains all of a decoder on text, and this job has {}; export it with --framework "
         "{} --to {}",
         target->release, what, other, other);
  };
  if (t.method != Method::Lm) refuse(fmt::format("method = {}", name_of(t.method)), "transformers");
  if (t.lora) refuse(fmt::format("lora.rank = {}", t.lora->rank), "transformers");
  if (t.images > 0 || t.audio_seconds > 0) refuse(t.images > 0 ? "images" : "audio", "transformers");
  if (job.model->towers.encoder) refuse("an encoder", "deepspeed");
}

void add_leaves(const Node& value, const std::string& key, KeyValues& keys) {
  if (!value.is_map()) keys[key] = launch::text_of(value);
  for (const Node& child : value.is_map() ? value.children() : std::vector<Node>()) {
    if (child.key() != "model") add_leaves(child, key + '.' + child.key(), keys);
  }
}

/// The rollout, which further models take part, and how those are laid out where the job says.
void add_method_keys(const Job& job, KeyValues& keys) {
  const Node stated = to_node(job);
  if (const Node* rollout = stated.find("rollout")) add_leaves(*rollout, "rollout", keys);
  if (job.rollout && job.rollout->max_len == job.training.seq_len) keys.erase("rollout.max_len");
  if (!job.models) return;
  for (const Companion& companion : job.models->resolved) {
    const std::string key = fmt::format("models.{}", name_of(companion.role));
    keys[key] = companion.shares_weights ? "the base" : "a model of its own";
    if (const Node* own = stated.find_path(key); own != nullptr && own->is_map()) add_leaves(*own, key, keys);
  }
}

/// A text names further models by variables, so their shapes come from the job.
void keep_companions(const Node& stated, const Job& job, Target target, Node& document) {
  for (const Node& companion :
       stated.find("models") != nullptr ? as_map(*stated.find("models")) : std::vector<Node>()) {
    const std::string key = "models." + companion.key();
    if (is_elsewhere(key, job, target)) {
      document.set_path(key, companion);
    } else if (const Node* model = companion.find("model");
               model != nullptr && companion.key() != "reference") {
      document.set_path(key + ".model", *model);
    }
  }
}

/// The job that `text` launches, on the same cluster and with what is set elsewhere.
Node read_back(const std::string& text, const Job& job, Target target) {
  const Node stated = to_node(job);
  const std::array files{launch_file(text, Place::in("the exported text"))};
  const auto complete = [&](Node& document) {
    document.set("cluster", *stated.find("cluster"));
    if (is_elsewhere("model.layers", job, target)) document.set("model", *stated.find("model"));
    document.set_path("training.framework", *stated.find_path("training.framework"));
    for (const std::string_view key : split_words(kOfTheData)) {
      if (const Node* kept = stated.find_path(key)) document.set_path(key, *kept);
    }
    keep_companions(stated, job, target, document);
    for (const auto& [key, value] : exported_keys(job, target)) {
      const Node* kept =
          key.starts_with("model") || !is_elsewhere(key, job, target) ? nullptr : stated.find_path(key);
      if (kept != nullptr) document.set_path(key, *kept);
    }
  };
  return import_job(files, {.override_keys = complete}).job;
}

void refuse_differences(const KeyValues& wanted, KeyValues launched, Target target) {
  std::vector<std::string> differences;
  const auto name = [](const std::string& key) {
    return key.starts_with("model") || key.starts_with("rollout.") ? key : key.substr(key.find('.') + 1);
  };
  for (const auto& [key, value] : wanted) {
    const auto other = launched.extract(key);
    if (other.empty() || other.mapped() != value) {
      differences.push_back(
          fmt::format("{} = {}{}", name(key), value,
                      other.empty() ? "" : fmt::format(" (it would run {})", other.mapped())));
    }
  }
  // Where a job has no length, the framework's default is as good as any.
  launched.erase("training.steps");
  for (const auto& [key, value] : launched) {
    if (differences.empty()) differences.push_back(fmt::format("this job without {} = {}", name(key), value));
  }
  if (differences.empty()) return;
  fail({}, "{} cannot express {}; change the job, or export it to another target", target->release,
       listed(differences, "and"));
}

/// Where these differ, everything that follows from them does too, so they are named alone.
void check_layout(const Job& job, const Node& launched, Target target) {
  KeyValues wanted;
  KeyValues got;
  const KeyValues all = launch::launch_keys(job);
  for (const std::string key : {"parallel.tp", "parallel.pp", "parallel.cp"}) {
    const Node* value = launched.find_path(key);
    wanted[key] = all.at(key);
    got[key] = value != nullptr ? value->scalar() : "1";
  }
  refuse_differences(wanted, got, target);
  const Node* schedule = launched.find_path("parallel.schedule");
  const std::string ours =
      job.parallel.schedule == ScheduleKind::File ? "a file" : all.at("parallel.schedule");
  refuse_differences({{"parallel.schedule", ours}},
                     {{"parallel.schedule", schedule != nullptr ? schedule->scalar() : "1f1b"}}, target);
}

}  // namespace

Target target_named(const Node& name) {
  const std::vector<std::string_view> names = target_names();
  return *std::ranges::find(launch_formats(), names.at(as_choice(name, names)), &LaunchFormat::name);
}

std::string target_choices() {
  const std::vector<std::string_view> names = target_names();
  return joined(std::vector<std::string>(names.begin(), names.end()), "|");
}

bool runs_on(const Training& training, Target target) {
  return training.framework == target->name || training.framework == target->profile ||
         target->also_runs(training) ||
         (!training.framework_file.empty() && launch::descends_from(training, target->name));
}

bool forces_even_routing(const Job& job) {
  return job.model->moe && job.training.moe_imbalance == 1 &&
         std::ranges::count(job.defaults, "training.moe_imbalance", &Default::key) == 0;
}

KeyValues exported_keys(const Job& job, Target target) {
  KeyValues keys = launch::launch_keys(job);
  add_method_keys(job, keys);
  for (const std::string_view key : split_words(kOfTheData)) keys.erase(std::string(key));
  if (!job.model->moe) {
    for (const char* key : {"training.fused.router", "training.fused.permute", "training.fused.grouped_mlp"})
      keys.erase(key);
  }
  if (job.model->position != Position::Rope) keys.erase("training.fused.rope");
  // Packing changes nothing where all samples are as long as a row, and a pretraining loader always fills its
  // rows.
  if (!job.training.mean_seq_len || (target->only_pretrains && job.training.packing != Packing::PaddingFree))
    keys.erase("training.packing");
  // These tell how Transformers writes a model, which another framework does in its own way.
  for (const char* key : {"model.handwritten_gelu", "model.joined_qkv", "model.narrow_softmax",
                          "model.fp32_norm_scale", "model.saved_copies"})
    keys.erase(key);
  target->drop_idle(job, keys);
  return keys;
}

std::vector<std::string> export_warnings(const Job& job, Target target) {
  std::vector<std::string> warnings;
  if (const auto rest = left_to_script(job, target); !rest.empty()) {
    warnings.push_back(fmt::format("this file for {} has no place for {}; set {} where the job is launched",
                                   target->release, listed(rest, "and"), rest.size() == 1 ? "it" : "them"));
  }
  if (target->only_pretrains && forces_even_routing(job)) {
    warnings.emplace_back(
        "moe_imbalance = 1 is exported as forced even routing, which suits a benchmark and "
        "trains no usable model; leave the key out to train");
  }
  const Training& t = job.training;
  if (target->only_pretrains && t.mean_seq_len && t.packing != Packing::Packed) {
    warnings.push_back(
        fmt::format("{} fills every row, so its steps are those of packing = packed", target->release));
  }
  return warnings;
}

std::string export_job(const Job& job, Target target) {
  if (!job.model) fail({}, "a program has no launch configuration; export a job that has a model");
  if (target->only_pretrains) check_pretraining(job, target);
  if (!runs_on(job.training, target)) {
    fail({}, "a job with framework = {} does not run on {}; use framework = {}", job.training.framework,
         target->release, target->name);
  }
  if (job.parallel.layers_per_stage.empty() && job.parallel.pp > 1) {
    fail({}, "{} cannot express layers_per_stage = balanced; list the layers of each chunk", target->release);
  }
  check_release(job, target);
  std::string text = target->write(job);
  const Node launched = read_back(text, job, target);
  check_layout(job, launched, target);
  KeyValues wanted = exported_keys(job, target);
  const Job again = load_job(launched, {});
  KeyValues got = exported_keys(again, target);
  if (saves_as_leanly(job, again)) got["training.save"] = wanted["training.save"];
  forgive_waste(wanted, got);
  for (KeyValues* keys : {&wanted, &got}) {
    std::erase_if(*keys, [&](const auto& entry) {
      return is_elsewhere(entry.first, job, target) ||
             (entry.first == "parallel.layers_per_stage" && job.parallel.pp == 1);
    });
  }
  refuse_differences(wanted, std::move(got), target);
  return text;
}

std::vector<std::string> left_to_script(const Job& job, Target target) {
  std::vector<std::string> settings;
  for (const auto& [key, value] : exported_keys(job, target)) {
    const bool is_default = std::ranges::count(job.defaults, key, &Default::key) != 0;
    if (!key.starts_with("model") && !is_default && is_elsewhere(key, job, target)) {
      settings.push_back(
          fmt::format("{} = {}", key.starts_with("rollout.") ? key : key.substr(key.find('.') + 1), value));
    }
  }
  return settings;
}

}  // namespace rankcast
