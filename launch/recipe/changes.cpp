#include "launch/recipe/changes.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <mutex>
#include <utility>

#include "base/one_of.h"
#include "base/text.h"
#include "job/loader.h"
#include "launch/recipe/edits.h"

namespace rankcast {
namespace {

using launch::Edits;

constexpr auto kEngineKeys =
    std::to_array<Named<int>>({{"parallel.zero", 4}, {"training.offload", 2}, {"training.engine", 1}});

bool is_of_engine(std::string_view key) {
  return std::ranges::count(kEngineKeys, key, &Named<int>::name) != 0;
}

std::vector<std::string> items_at(const Node& job, std::string_view key) {
  const Node* value = job.find_path(key);
  std::vector<std::string> items = value != nullptr ? launch::items_of(*value) : std::vector<std::string>();
  std::ranges::sort(items);
  return items;
}

/// The items that only one of two jobs has for a key. A scalar is one item.
int key_distance(const Node& a, const Node& b, std::string_view key) {
  std::vector<std::string> odd;
  std::ranges::set_symmetric_difference(items_at(a, key), items_at(b, key), std::back_inserter(odd));
  return static_cast<int>(odd.size());
}

int engine_distance(const Node& a, const Node& b) {
  int sum = 0;
  for (const auto& [key, weight] : kEngineKeys) sum += weight * key_distance(a, b, key);
  return sum;
}

constexpr auto kKeysOfWhatIsLearned = std::to_array<std::string_view>(
    {"training.method", "training.mode", "training.seq_len", "training.packing", "training.precision",
     "training.optimizer", "training.lora.rank", "training.lora.targets", "training.lora.base_dtype",
     "training.frozen", "training.trained_layers", "training.label_smoothing"});

/// Reading a rule backwards may turn on whatever it asks for, such as packing for the sake of an attention
/// kernel. Returns whether such an edit has changed what is learned, or has added offloading that nobody
/// wants.
bool strays(const Node& before, const Node& after, const Node& wanted) {
  constexpr std::string_view kOffload = "training.offload";
  const auto is_spoilt = [&](std::string_view key) {
    return key_distance(before, wanted, key) == 0 && key_distance(after, wanted, key) != 0;
  };
  return std::ranges::any_of(kKeysOfWhatIsLearned, is_spoilt) ||
         (key_distance(after, wanted, kOffload) > key_distance(before, wanted, kOffload) &&
          items_at(after, kOffload).size() > items_at(before, kOffload).size());
}

/// Whether the edits name a file of DeepSpeed's, while the command line holds the job to another engine.
bool overrules_deepspeed(const Edits& edits, const std::optional<Job>& job) {
  return job && job->training.engine != Engine::DeepSpeed && edits.front().key == "deepspeed" &&
         !edits.front().value.is_null();
}

/// What --set would have to state to make `after` of `before`.
void add_differences(const Node& before, const Node& after, const std::string& prefix,
                     std::vector<Override>& changes) {
  static const Node none = Node::map();
  for (const Node& value : after.children()) {
    const Node* old = before.find(value.key());
    if (value.is_map()) {
      add_differences(old != nullptr && old->is_map() ? *old : none, value, prefix + value.key() + '.',
                      changes);
    } else if (old == nullptr || !launch::same_value(*old, value)) {
      changes.push_back({prefix + value.key(), value});
    }
  }
  for (const Node& old : before.children()) {
    if (after.find(old.key()) == nullptr) changes.push_back({prefix + old.key(), Node()});
  }
}

std::string values_text(std::span<const Override> values) {
  std::string text;
  for (const auto& [key, value] : values) text += fmt::format("{}={}\n", key, typed_text(value));
  return text;
}

}  // namespace

struct RecipeEditor::Trial {
  Edits edits;
  std::vector<Edits> steps;  // the same as they were made, some of them several at once
  Node stated;               // the job as the files give it
  Node keys;                 // with its defaults
  std::optional<Job> job;    // none halfway through a change that takes two settings
};

/// A search asks the same few questions again and again.
struct RecipeEditor::Readings {
  std::recursive_mutex mutex;
  std::map<std::pair<std::string, bool>, std::optional<Trial>> by_edits;
  std::map<std::string, bool> statable;  // by the values that were asked for
};

std::optional<RecipeEditor> RecipeEditor::of(std::vector<LaunchFile> files, ImportOptions options) {
  RecipeEditor editor;
  launch::Findings unused;
  editor.sources_ = launch::gather_sources(files, options.environment, unused);
  if (editor.sources_.tables.empty()) return std::nullopt;
  editor.files_ = std::move(files);
  editor.options_ = std::move(options);
  editor.options_.frees_defaults = false;
  editor.readings_ = std::make_shared<Readings>();
  if (std::optional<Trial> start = editor.tried({}, {}))
    editor.start_ = std::make_shared<const Trial>(*std::move(start));
  return editor;
}

bool RecipeEditor::has_setting_for(std::string_view key) const {
  return is_of_engine(key) || launch::has_rule_for(sources_.tables, key);
}

std::optional<RecipeEditor::Trial> RecipeEditor::read_with(Edits edits, bool is_judged) const {
  Trial trial{.edits = std::move(edits)};
  ImportOptions options = options_;
  options.is_trial = !is_judged;
  for (const auto& [name, value] : trial.edits)
    options.edits.set(name, placed(value, sources_.trainer.file()));
  try {
    ImportedJob imported = import_job(files_, options);
    if (!imported.open.empty()) return std::nullopt;
    trial.stated = std::move(imported.job);
    trial.job = try_resolve(read_job(trial.stated, options.working_folder), Forks::Allowed);
  } catch (const InputError&) {
    return std::nullopt;
  }
  if (trial.job) trial.keys = to_node(*trial.job);
  return trial;
}

std::optional<RecipeEditor::Trial> RecipeEditor::tried(const Trial& from, const Edits& edits,
                                                       bool is_judged) const {
  Edits all = from.edits;
  for (const Override& edit : edits) {
    std::erase_if(all, [&](const Override& old) { return old.key == edit.key; });
    all.push_back(edit);
  }
  const std::scoped_lock lock(readings_->mutex);
  const auto [entry, is_new] = readings_->by_edits.try_emplace({values_text(all), is_judged});
  if (is_new) entry->second = read_with(std::move(all), is_judged);
  std::optional<Trial> trial = entry->second;
  if (!trial) return std::nullopt;
  if (!trial->job) trial->keys = merged(from.keys, trial->stated);
  trial->steps = from.steps;
  trial->steps.push_back(edits);
  return trial;
}

std::optional<RecipeEditor::Trial> RecipeEditor::judged(const Trial& trial) const {
  if (std::optional<Trial> whole = tried(trial, {}, /*is_judged=*/true)) return whole;
  return tried(trial, {{"per_device_eval_batch_size", Node::integer(1)}}, /*is_judged=*/true);
}

/// One file may set the stage and the offload at once, so the best of all counts, round by round.
void RecipeEditor::pursue_engine(const Node& wanted, Trial& trial) const {
  const std::vector<Edits> candidates = launch::engine_edits(sources_);
  for (bool gains = true; gains && engine_distance(trial.keys, wanted) > 0;) {
    Trial best = trial;
    for (const Edits& edits : candidates) {
      std::optional<Trial> next = tried(trial, edits);
      const auto ranks = [](const Trial& one) { return one.job ? one.job->cluster->ranks() : 0; };
      if (next && ranks(*next) == ranks(trial) && !overrules_deepspeed(edits, next->job) &&
          engine_distance(next->keys, wanted) < engine_distance(best.keys, wanted))
        best = std::move(*next);
    }
    gains = engine_distance(best.keys, wanted) < engine_distance(trial.keys, wanted);
    trial = std::move(best);
  }
}

/// The first that gains counts, as a tool's own rules come before those of the Trainer.
void RecipeEditor::pursue(const std::string& key, const Node& wanted, Trial& trial) const {
  if (key_distance(trial.keys, wanted, key) == 0) return;
  for (const Edits& edits : launch::edits_for(sources_, key, items_at(wanted, key))) {
    std::optional<Trial> next = tried(trial, edits);
    if (next && key_distance(next->keys, wanted, key) < key_distance(trial.keys, wanted, key) &&
        !strays(trial.keys, next->keys, wanted))
      trial = std::move(*next);
    if (key_distance(trial.keys, wanted, key) == 0) return;
  }
}

std::vector<std::string> RecipeEditor::pursue_all(std::span<const std::string> keys, const Node& wanted,
                                                  Trial& trial) const {
  constexpr std::string_view kGroup = "parallel.shard_group";
  std::vector<std::string> open;
  std::ranges::copy_if(keys, std::back_inserter(open), [&](const std::string& key) {
    return key != kGroup && key_distance(trial.keys, wanted, key) != 0;
  });
  if (std::ranges::any_of(open, is_of_engine)) pursue_engine(wanted, trial);
  // The sharding group moves with the degrees, so it comes after them even if it is right now.
  if (std::ranges::count(keys, kGroup) != 0) open.emplace_back(kGroup);
  for (const std::string& key : open) {
    if (!is_one_of(key, {"training.grad_accum", "training.global_batch"})) pursue(key, wanted, trial);
  }
  return open;
}

/// A later step can undo an earlier one, as turning checkpoints off does the offloading of their inputs.
void RecipeEditor::drop_idle_steps(Trial& trial) const {
  for (std::size_t idle = trial.steps.size(); idle-- > 0;) {
    Edits others;
    for (std::size_t i = 0; i < trial.steps.size(); ++i) {
      if (i != idle) std::ranges::copy(trial.steps[i], std::back_inserter(others));
    }
    std::optional<Trial> without = tried(*start_, others);
    if (!without || !without->job) continue;
    std::vector<Override> differences;
    add_differences(trial.keys, without->keys, "", differences);
    if (!differences.empty()) continue;
    trial.steps.erase(trial.steps.begin() + static_cast<std::ptrdiff_t>(idle));
    without->steps = std::move(trial.steps);
    trial = *std::move(without);
  }
}

bool RecipeEditor::can_state(std::span<const Override> values) const {
  const std::scoped_lock lock(readings_->mutex);
  const auto [answer, is_new] = readings_->statable.try_emplace(values_text(values), true);
  if (!is_new || !start_) return answer->second;
  Trial trial = *start_;
  Node wanted = trial.keys;
  std::vector<std::string> keys;
  for (const auto& [key, value] : values) wanted.set_path(keys.emplace_back(key), value);
  pursue_all(keys, wanted, trial);
  // A key may be stated and yet have no effect until another changes, as sequence_parallel without tp.
  answer->second = std::ranges::all_of(keys, [&](const std::string& key) {
    return key_distance(trial.keys, wanted, key) == 0 ||
           (trial.stated.find_path(key) != nullptr && key_distance(trial.stated, wanted, key) == 0);
  });
  return answer->second;
}

std::optional<RecipeChange> RecipeEditor::towards(const Job& wanted,
                                                  std::span<const std::string> keys) const {
  if (!start_) return std::nullopt;
  const Node target = to_node(wanted);
  Trial trial = *start_;
  std::vector<std::string> open = pursue_all(keys, target, trial);
  // A tool states one of these two, and the other follows.
  for (const std::string key : {"training.grad_accum", "training.global_batch"}) pursue(key, target, trial);
  if (!trial.job) return std::nullopt;
  drop_idle_steps(trial);
  std::optional<Trial> whole = judged(trial);
  if (!whole) return std::nullopt;
  trial = std::move(*whole);

  RecipeChange change{.job = load_job(trial.stated, options_.working_folder)};
  for (const Override& edit : trial.edits) change.lines.push_back(launch::line_of(sources_, edit));
  add_differences(start_->stated, trial.stated, "", change.changes);
  open.emplace_back("training.global_batch");
  // Another engine may do the same sharding.
  std::ranges::copy_if(open, std::back_inserter(change.unreached), [&](const std::string& key) {
    return key != "training.engine" && key != "training.grad_accum" &&
           key_distance(trial.keys, target, key) != 0 && std::ranges::count(change.unreached, key) == 0;
  });
  return change;
}

}  // namespace rankcast
