// The settings that leave what is learned alone, and that a plan may therefore choose: which frameworks have
// them, and what they need. The table is configs/plan-settings.yaml.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/names.h"
#include "job/profile/condition.h"
#include "job/spec.h"
#include "plan/statable.h"

namespace rankcast {

/// When a search first tries a value. The table's head explains each.
enum class SettingUse : std::uint8_t { Start, Timed, Memory, Resort, Rollout, Finish };

constexpr auto names_of(SettingUse /*tag*/) {
  using enum SettingUse;
  return std::to_array<Named<SettingUse>>({{"start", Start},
                                           {"timed", Timed},
                                           {"memory", Memory},
                                           {"resort", Resort},
                                           {"rollout", Rollout},
                                           {"finish", Finish}});
}

/// One value of one key.
struct SettingValue {
  JobKey key = 0;
  Node value;
  std::string text;  // as a job's file writes it
  SettingUse use = SettingUse::Finish;
  std::vector<std::string> frameworks;
  Condition when;
  std::vector<std::string> packages;
  std::vector<JobKey> timed_by;

  [[nodiscard]] bool is_in(const Job& job) const;
};

std::span<const SettingValue> setting_values();

/// The keys of the table, each once, in its order.
std::span<const JobKey> tuned_keys();

/// Those of them that have a value of `SettingUse::Timed`.
std::span<const JobKey> timed_keys();

/// The values that the job's framework has for it, whatever it states, in the table's order.
std::vector<const SettingValue*> offered_values(const Job& job);

/// Nulls are passed over.
void state_values(JobSpec& spec, std::span<const SettingValue* const> values);

/// A job with what it states.
struct ResolvedSpec {
  JobSpec spec;
  Job job;
};

/// The values that one search may choose from.
class OpenSettings {
 public:
  /// Those of the job's framework, for keys that it neither states nor lists. Each of `without` names a
  /// package, a key or a value to leave out, and so are the values that the tool cannot be told.
  OpenSettings(const JobSpec& spec, std::span<const Node> without, const StateTest& tool_states = {});

  [[nodiscard]] bool is_open(JobKey key) const { return !closed_.test(key); }
  /// Those whose condition holds for the job, in the table's order.
  [[nodiscard]] std::vector<const SettingValue*> for_job(const Job& job,
                                                         std::optional<SettingUse> use = {}) const;

 private:
  KeySet closed_;
  std::vector<const SettingValue*> values_;
};

/// Refuses a name of --without that means nothing.
void check_left_out(const Node& name);
bool is_left_out(const SettingValue& value, std::span<const Node> without);

bool is_warned_of(const FrameworkProfile& profile, const Job& job, JobKey key);

/// The job, if its framework launches it and does not warn of its value of `key`.
std::optional<ResolvedSpec> if_sound(JobSpec spec, JobKey key);
std::optional<ResolvedSpec> with_value(JobSpec spec, const SettingValue& value);

/// The packages that a job's settings need beyond its framework, each once.
std::vector<std::string> packages_needed(const Job& job);

}  // namespace rankcast
