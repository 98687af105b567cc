#include "plan/settings.h"

#include <algorithm>

#include "base/document.h"
#include "base/text.h"
#include "base/values.h"
#include "job/document.h"
#include "job/loader.h"
#include "job/profile/profile.h"
#include "plan/search/freedom.h"

namespace rankcast {
namespace {

std::vector<std::string> words_in(const Node* list) {
  std::vector<std::string> words;
  for (const Node& word : list != nullptr ? one_or_many(*list) : std::span<const Node>())
    words.push_back(as_text(word));
  return words;
}

std::string written_value(JobKey key, const Job& job) { return typed_text(settings()[key].write(job)); }

void read_setting_row(const Node& row, std::vector<SettingValue>& table) {
  Fields fields(row);
  SettingValue entry{.key = find_setting(as_text(fields.required("key"))).value(),
                     .use = as_enum<SettingUse>(fields.required("use")),
                     .frameworks = words_in(&fields.required("frameworks")),
                     .packages = words_in(fields.optional("needs"))};
  if (const Node* when = fields.optional("when")) entry.when = Condition(*when);
  for (const std::string& name : words_in(fields.optional("by")))
    entry.timed_by.push_back(find_setting(name).value());
  const Setting& setting = settings()[entry.key];
  for (const Node& value : as_list(fields.required("values"))) {
    Job holder;
    setting.read(setting, value, {}, holder);
    entry.value = value;
    entry.text = written_value(entry.key, holder);
    table.push_back(entry);
  }
  fields.finish();
}

/// A profile of the user's own counts as the preset that it builds on.
bool is_offered_by(const SettingValue& value, std::span<const std::string> chain) {
  const auto is_framework = [](const std::string& name) {
    return preset_profile(name) != nullptr && !parse_number(name.substr(name.rfind('-') + 1));
  };
  const auto preset = std::ranges::find_if(chain, is_framework);
  return preset != chain.end() && std::ranges::count(value.frameworks, *preset) > 0;
}

/// What --without may call it.
std::vector<std::string_view> words_for_value(const SettingValue& value) {
  std::vector<std::string_view> words(value.packages.begin(), value.packages.end());
  words.push_back(settings()[value.key].short_name());
  if (value.key == key_of<&Parallel::moe_dispatcher>()) words.push_back(value.text);
  return words;
}

bool goes_by(const SettingValue& value, const Node& name) {
  return std::ranges::any_of(words_for_value(value),
                             [&](std::string_view word) { return same_word(word, as_text(name)); });
}

std::vector<JobKey> keys_in_table(std::optional<SettingUse> use) {
  std::vector<JobKey> keys;
  for (const SettingValue& value : setting_values()) {
    if (use.value_or(value.use) == value.use && std::ranges::count(keys, value.key) == 0)
      keys.push_back(value.key);
  }
  return keys;
}

}  // namespace

bool SettingValue::is_in(const Job& job) const { return written_value(key, job) == text; }

std::span<const SettingValue> setting_values() {
  static const std::vector<SettingValue> table = [] {
    std::vector<SettingValue> values;
    for (const Node& row : as_list(*embedded_document("configs/plan-settings.yaml")))
      read_setting_row(row, values);
    return values;
  }();
  return table;
}

std::span<const JobKey> tuned_keys() {
  static const std::vector<JobKey> keys = keys_in_table(std::nullopt);
  return keys;
}

std::span<const JobKey> timed_keys() {
  static const std::vector<JobKey> keys = keys_in_table(SettingUse::Timed);
  return keys;
}

std::vector<const SettingValue*> offered_values(const Job& job) {
  std::vector<const SettingValue*> found;
  for (const SettingValue& value : setting_values()) {
    if (job.model && value.when.holds(job) && is_offered_by(value, job.training.framework_chain))
      found.push_back(&value);
  }
  return found;
}

void state_values(JobSpec& spec, std::span<const SettingValue* const> values) {
  for (const SettingValue* value : values) {
    if (value != nullptr) spec.state(value->key, value->value);
  }
}

void check_left_out(const Node& name) {
  std::vector<std::string_view> known;
  for (const SettingValue& value : setting_values()) {
    if (goes_by(value, name)) return;
    for (const std::string_view word : words_for_value(value)) {
      if (std::ranges::count(known, word) == 0) known.push_back(word);
    }
  }
  fail(name.place(), "'{}' is no package or setting that plan chooses; {}", excerpt(as_text(name)),
       suggestion(as_text(name), known));
}

bool is_left_out(const SettingValue& value, std::span<const Node> without) {
  return std::ranges::any_of(without, [&](const Node& name) { return goes_by(value, name); });
}

OpenSettings::OpenSettings(const JobSpec& spec, std::span<const Node> without, const StateTest& tool_states)
    : closed_(fixed_keys(spec)) {
  std::ranges::for_each(without, check_left_out);
  // Whoever says how much is recomputed means the modules too.
  if (!is_open(key_of<&Training::recompute>()) || !is_open(key_of<&Training::recompute_layers>()))
    closed_.set(key_of<&Training::recompute_modules>());
  for (const SettingValue& value : setting_values()) {
    if (!is_open(value.key) || is_left_out(value, without) || !is_offered_by(value, spec.profile->chain))
      continue;
    // Whether a tool can offload depends on the engine, so that is asked of each layout.
    if (!tool_states || value.key == key_of<&Training::offload>() ||
        tool_states(std::array{Override{std::string(settings()[value.key].info.name), value.value}}))
      values_.push_back(&value);
  }
}

std::vector<const SettingValue*> OpenSettings::for_job(const Job& job, std::optional<SettingUse> use) const {
  std::vector<const SettingValue*> found;
  for (const SettingValue* value : values_) {
    if (use.value_or(value->use) == value->use && value->when.holds(job)) found.push_back(value);
  }
  return found;
}

bool is_warned_of(const FrameworkProfile& profile, const Job& job, JobKey key) {
  return std::ranges::any_of(profile.rules, [&](const LaunchRule& rule) {
    return rule.verdict == LaunchRule::Verdict::Warned && rule.when.keys().test(key) && rule.when.holds(job);
  });
}

std::optional<ResolvedSpec> if_sound(JobSpec spec, JobKey key) {
  std::optional<Job> job = try_resolve(spec);
  if (!job || is_warned_of(*spec.profile, *job, key)) return std::nullopt;
  return ResolvedSpec{std::move(spec), *std::move(job)};
}

std::optional<ResolvedSpec> with_value(JobSpec spec, const SettingValue& value) {
  spec.state(value.key, value.value);
  return if_sound(std::move(spec), value.key);
}

std::vector<std::string> packages_needed(const Job& job) {
  std::vector<std::string> packages;
  const auto add = [&](std::string_view package) {
    if (std::ranges::count(packages, package) == 0) packages.emplace_back(package);
  };
  if (!job.model) return packages;
  for (const SettingValue* value : offered_values(job)) {
    if (value->is_in(job)) std::ranges::for_each(value->packages, add);
  }
  constexpr std::string_view kListed = "the packages ";
  const std::string_view of_mixers = job.training.fused_mixers ? kernel_packages(*job.model) : "";
  if (of_mixers.starts_with(kListed)) {
    for (const std::string_view word : split_words(of_mixers.substr(kListed.size()))) {
      if (word != "and") add(word);
    }
  }
  return packages;
}

}  // namespace rankcast
