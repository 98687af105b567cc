// A framework as data: its defaults, its behaviour, and what it does not launch.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/path.h"
#include "job/job.h"
#include "job/profile/condition.h"

namespace rankcast {

/// Defaults and behaviour that hold under a condition. A profile's own are a variant that always holds.
struct ProfileVariant {
  Condition when;
  bool always = false;
  std::string profile;       // that states it
  std::vector<JobKey> keys;  // that have a default here
  std::shared_ptr<const Job> values;
  Node behaviour;
};

struct LaunchRule {
  /// The gravest first. `plan` proposes only what is at most `Warned`.
  enum class Verdict : std::uint8_t {
    Refused,       // no release starts it
    NeedsRelease,  // the release that `export` writes for does not start it, though another may
    NeedsFork,
    Warned,
  };

  Verdict verdict = Verdict::Refused;
  Condition when;
  std::string reason;
  std::string remedy;

  /// For a job that the rule holds for: "megatron refuses zero = 0 and ...: reason; remedy".
  [[nodiscard]] std::string message(const Job& job) const;
};

/// Holds what it inherits too, the base's first.
class FrameworkProfile {
 public:
  std::vector<std::string> chain;  // its name, then its base's, and so on
  std::string file;                // of a user's own
  bool measured = true;            // whether measured runs stand behind it
  /// The presets that take its place under other engines.
  std::vector<std::pair<Engine, std::string>> engines;
  std::vector<ProfileVariant> variants;
  std::vector<LaunchRule> rules;  // refusals first
  /// Where no variant's condition holds: of each of `chain`, and last of the common profile.
  std::vector<Behaviour> plain_behaviours;
  std::vector<std::string> own_behaviour_keys;  // that a user's own files state

  [[nodiscard]] const std::string& name() const { return chain.front(); }
  /// That of every variant that holds for a resolved job, in order. Safe from any thread.
  [[nodiscard]] const Behaviour& behaviour(const Job& job) const;

 private:
  mutable std::shared_mutex mutex_;
  mutable std::map<std::uint64_t, Behaviour> behaviours_;  // by the set of variants that hold
};

/// One of `configs/frameworks/`, read on first use and kept; null if there is none.
std::shared_ptr<const FrameworkProfile> preset_profile(std::string_view name);

/// A job's `framework`: a preset or a file.
std::shared_ptr<const FrameworkProfile> load_profile(const Node& framework, const Path& folder);

}  // namespace rankcast
