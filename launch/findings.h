// What the launch files say about a job, key by key, while they are being read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/node.h"
#include "base/path.h"
#include "launch/doubts.h"
#include "launch/import.h"

namespace rankcast::launch {

/// Hybrid sharding that only the GPU count turns into a `shard_group`.
struct HybridSharding {
  std::int64_t replicas = 0;  // 0: one for each node
  Place place;
};

/// A method, a part of the model or a setting that bears on the verdict and that no estimate counts.
struct Unmodelled {
  std::string name;  // what --ignore takes: "dpo", "teacher_model_name_or_path"
  Place place;
  std::string what;  // a clause that can be read alone: "a teacher model is loaded beside the student"
};

/// A pass over validation data, which has a batch size of its own.
struct Evaluation {
  std::int64_t micro_batch = 0;
  std::string flag;  // that sets it
  Place place;
  bool keeps_logits = false;            // even where the loss of training is fused or chunked
  std::optional<std::int64_t> seq_len;  // none: that of training
};

class Findings {
 public:
  /// A value that a file states. Another that differs is a conflict. One whose place is a default's is
  /// assumed.
  void fix(std::string_view key, const Node& value);
  /// A framework's default. It yields to a stated value, to an earlier default, and to `leave_open`.
  void assume(std::string_view key, const Node& value);
  /// Overrules what the files have said so far, where one setting changes the effect of another.
  void revise(std::string_view key, std::string value, const Node& source);
  /// Adds items to a list such as "training.offload", whatever else the files put there. `find` leaves them
  /// out.
  void extend(std::string_view key, const Node& items);
  /// A setting decides this key, but its value is not in the files.
  void leave_open(std::string_view key, std::string reason);

  /// Makes the import an error, unless the user ignores `name`. The error lists all of these at once, so go
  /// on reading as if the setting were absent. A flag's dashes are dropped from `name`.
  void unmodelled(std::string_view name, const Place& place, std::string what);
  [[nodiscard]] const std::vector<Unmodelled>& unmodelled() const { return unmodelled_; }
  /// Forgets all but the first `count`.
  void keep_unmodelled(std::size_t count);

  /// Every key of a job document, or of a part of one such as "model".
  void fix_all(std::string_view section, const Node& map, const Path& folder = {});
  /// The shape of a preset, a config.json or a map, standing at its place.
  void fix_model(const Node& model, const Path& folder);

  /// Takes the model that the command line names, which `find` then answers from. Where the files state no
  /// whole shape of their own, the keys that they do state refine it.
  void give_model(const Node& model);
  /// The keys that the files lay over the given model, as a map like a job's `model`.
  [[nodiscard]] Node model_refinements() const;
  /// The first key that the files state and the given model overrules with another value; else null.
  [[nodiscard]] const Node* overruled_shape() const;

  [[nodiscard]] const Node* find(std::string_view key) const;
  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view key) const;
  [[nodiscard]] bool is(std::string_view key, std::string_view word) const;
  [[nodiscard]] bool is_stated(std::string_view key) const;

  [[nodiscard]] Node document(bool frees_defaults) const;

  Path working_folder;               // where the command line's paths start
  Node overrides;                    // the command line's keys, which answer what the files leave open
  std::vector<std::string> ignored;  // settings that cost only a little time, or that no table knows
  std::vector<std::string> warnings;
  std::vector<OpenKey> open;
  std::optional<HybridSharding> hybrid;
  std::optional<Evaluation> evaluation;
  std::vector<Doubt> doubts;
  bool searches = false;  // the job is for `plan`, which chooses what the files leave open of the layout

 private:
  struct Finding {
    std::string key;
    Node value;
    bool stated = false;
  };

  [[nodiscard]] const Node* in_files(std::string_view key) const;
  [[nodiscard]] bool refines_model(std::string_view key) const;

  std::vector<Finding> found_;
  std::vector<Finding> extensions_;
  std::vector<Unmodelled> unmodelled_;
  Node given_;  // a job that holds only the command line's model, with every key of its shape
};

/// The key's value in lower case, from the command line or else from the files so far; empty where neither
/// has one.
std::string word_of(const Findings& findings, std::string_view key);
bool has_lora(const Findings& findings);

}  // namespace rankcast::launch
