// Fitted values by owner, and how they reach a job.
//
// A value is that of its owner's own preset or profile. A relative without a value, and a variant of a
// profile, move by the same factor.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "job/calibration/error_terms.h"
#include "job/calibration/fit_record.h"
#include "job/calibration/parameters.h"
#include "job/calibration/run_groups.h"
#include "job/spec.h"

namespace rankcast {

/// The owner of a shared parameter, and of what configs/common-profile.yaml states.
inline constexpr std::string_view kAllOwners = "all";

struct FittedValue {
  const FittedParameter* parameter = nullptr;
  double value = 0;
  friend bool operator==(const FittedValue&, const FittedValue&) = default;
};

class Calibration {
 public:
  /// By a GPU preset or family, a network kind, a framework, or `kAllOwners`.
  using Owners = std::map<std::string, std::vector<FittedValue>, std::less<>>;

  /// What this one lies over; null where it is complete, as the shipped one is. Only a complete calibration
  /// reaches the relatives of the GPUs that it names.
  std::shared_ptr<const Calibration> defaults;
  /// Of a user's calibration that was fitted on whole runs.
  std::optional<FitRecord> runs;
  /// The runs behind this one's own values, with those of a source together.
  std::vector<RunGroup> groups;
  /// None: those of `defaults`, or else the unfitted ones.
  std::optional<ErrorSizes> errors;

  /// The runs behind the complete calibration, and those behind a user's that lies over it.
  [[nodiscard]] std::span<const RunGroup> published_groups() const {
    return defaults ? defaults->groups : groups;
  }
  [[nodiscard]] std::span<const RunGroup> own_groups() const {
    return defaults ? groups : std::span<const RunGroup>();
  }
  [[nodiscard]] const ErrorSizes& error_sizes() const;

  [[nodiscard]] const Owners& owners(Component component) const {
    return owners_[static_cast<std::size_t>(component)];
  }
  [[nodiscard]] std::span<const FittedValue> values(Component component, std::string_view owner) const;
  void set(const FittedParameter& parameter, std::string_view owner, double value);

  /// Gives every fitted parameter that the job does not state its value, whichever it had before.
  void apply(Gpu& gpu) const;
  void apply(Network& network) const;
  void apply(Cluster& cluster) const;
  /// A profile's behaviour with the fitted values. What a user's own profile states stays, unless the
  /// calibration names that profile.
  [[nodiscard]] Behaviour applied(const FrameworkProfile& profile, const Behaviour& stated) const;

 private:
  void apply_owner(std::string_view owner, const Gpu& reference, Gpu& gpu) const;

  std::array<Owners, 3> owners_;
};

/// The first preset of a GPU's family, whose values the family's are.
const Gpu& family_head(const Gpu& gpu);

/// Whether a user's own profile sets the parameter for itself.
bool states(const FrameworkProfile& profile, const FittedParameter& parameter);

/// Puts `calibration` in force for a job, in place of the one that was.
void recalibrate(JobSpec& spec, std::shared_ptr<const Calibration> calibration);

/// A warning for each way in which a user's calibration is for some other job, or is in doubt.
std::vector<std::string> mismatches(const Calibration& calibration, const Job& job);

}  // namespace rankcast
