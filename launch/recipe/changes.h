// The tables read backwards: which settings of a recipe to change, so that it launches another job.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "job/document.h"
#include "job/job.h"
#include "launch/import.h"
#include "launch/sources.h"

namespace rankcast {

/// One setting in its tool's own words: "enable_liger_kernel: true", "--deepspeed zero3".
struct RecipeLine {
  std::string text;
  Place place;  // of the setting that it replaces, or only the file that it is added to
};

struct RecipeChange {
  std::vector<RecipeLine> lines;
  Job job;                             // that the recipe launches with them
  std::vector<Override> changes;       // the same lines as keys of the job
  std::vector<std::string> unreached;  // the keys that no setting of the tool gives their wanted value
};

/// The rules propose settings, and each is kept only if the files, read again with it, give the key its
/// value. So a line that is shown does what it is said to do.
class RecipeEditor {
 public:
  /// Nothing where the files are no recipe of a tool with a table.
  static std::optional<RecipeEditor> of(std::vector<LaunchFile> files, ImportOptions options);

  [[nodiscard]] std::string_view tool() const { return sources_.tables.text("name"); }
  /// Whether any setting bears on a key such as "training.recompute".
  [[nodiscard]] bool has_setting_for(std::string_view key) const;
  /// Gives each of `keys` the value that it has in `wanted`, and keeps that job's batch. Nothing where the
  /// recipe is then no valid job.
  [[nodiscard]] std::optional<RecipeChange> towards(const Job& wanted,
                                                    std::span<const std::string> keys) const;
  /// Whether some lines give all these keys their values. Safe from any thread.
  [[nodiscard]] bool can_state(std::span<const Override> values) const;

 private:
  struct Trial;
  struct Readings;

  /// Its `keys` are null where it is no valid job.
  [[nodiscard]] std::optional<Trial> read_with(std::vector<Override> edits, bool is_judged) const;
  [[nodiscard]] std::optional<Trial> tried(const Trial& from, const std::vector<Override>& edits,
                                           bool is_judged = false) const;
  /// The trial, with a smaller batch for evaluation if that would not fit. Nothing where it is still refused.
  [[nodiscard]] std::optional<Trial> judged(const Trial& trial) const;
  /// Returns those of `keys` that had another value.
  std::vector<std::string> pursue_all(std::span<const std::string> keys, const Node& wanted,
                                      Trial& trial) const;
  void drop_idle_steps(Trial& trial) const;
  void pursue_engine(const Node& wanted, Trial& trial) const;
  void pursue(const std::string& key, const Node& wanted, Trial& trial) const;

  std::vector<LaunchFile> files_;
  ImportOptions options_;
  launch::Sources sources_;
  std::shared_ptr<Readings> readings_;
  std::shared_ptr<const Trial> start_;  // without edits; null where that leaves keys open
};

}  // namespace rankcast
