// A list of levers as it is written: the words that those for memory and those for speed have in common.
#pragma once

#include <string_view>
#include <vector>

#include "plan/advice/levers.h"
#include "plan/settings.h"

namespace rankcast {

class LeverList {
 public:
  explicit LeverList(const Job& job) : job_(job), training_(job.training), parallel_(job.parallel) {}

 protected:
  using Sizes = std::vector<std::int64_t>;

  static Override set(const char* key, std::int64_t count) { return {key, Node::integer(count)}; }
  static Override set(const char* key, std::string_view word) {
    return {key, Node::plain(std::string(word))};
  }
  static std::vector<Overrides> each(const char* key, const Sizes& values);

  /// The divisors of `number` on one side of `current`, the nearest first.
  static Sizes above(std::int64_t current, std::int64_t number, std::int64_t most);
  static Sizes below(std::int64_t current, std::int64_t number);

  [[nodiscard]] std::int64_t gpus() const { return job_.cluster->ranks(); }
  [[nodiscard]] std::int64_t replica_batch() const { return training_.global_batch / parallel_.dp; }
  [[nodiscard]] int chunk_layers() const;
  [[nodiscard]] int recomputed_layers() const;

  /// With `balanced` where the layers no longer divide.
  [[nodiscard]] Overrides with_split(Override change, std::int64_t chunks) const;
  /// The values of one key that the framework has for these uses, less the job's own.
  [[nodiscard]] std::vector<Overrides> offered(JobKey key, std::initializer_list<SettingUse> uses) const;
  /// Full recomputation on each count of layers from `fewest` to `most`.
  [[nodiscard]] std::vector<Overrides> recomputing(int fewest, int most) const;

  /// A lever without notches is left out.
  void add(std::vector<Overrides> notches, AdviceKind kind = AdviceKind::Setting);
  void add_each(const char* key, const Sizes& values) { add(each(key, values)); }
  void add_switch(const char* key, bool applies);
  void add_depths(const Sizes& depths);
  void add_balance();
  void add_zero_stages(const Sizes& stages);
  void add_leaner_kernels();
  void add_lower_precision();

  // NOLINTBEGIN(misc-non-private-member-variables-in-classes)
  const Job& job_;
  const Training& training_;
  const Parallel& parallel_;
  std::vector<Lever> levers_;
  // NOLINTEND(misc-non-private-member-variables-in-classes)
};

}  // namespace rankcast
