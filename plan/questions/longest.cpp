// To show that nothing fits is the slowest kind of search, so each pair of tp and cp is to go through it only
// once. One pair leads: its mesh is taken to its limit, and then its other meshes. The other pairs are asked
// whether they hold even the leader's length. One that does takes the lead. One that does not is out for
// every longer sequence, and for the plans at the end.
#include "plan/questions/longest.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

#include "job/loader.h"
#include "plan/search/space.h"
#include "plan/sizing.h"

namespace rankcast {
namespace {

class LengthSearch {
 public:
  LengthSearch(Inquiry& inquiry, const JobDocument& job)
      : inquiry_(inquiry), job_(job), spec_(inquiry.opened(job)), shortest_(shortest_valid()) {}

  SizedJob run() && {
    const std::int64_t gpus = spec_.job.cluster->ranks();
    const std::int64_t least_to_split = std::max(kShortestShard * gpus, shortest_);
    const std::optional<std::int64_t> longest =
        longest_sequence(gpus, least_to_split, [&](std::int64_t length) -> std::optional<SizeTest> {
          if (!finds_leader(length)) return std::nullopt;
          return [this](std::int64_t longer) { return leader_holds(longer); };
        });
    return longest ? SizedJob{at(*longest), open_splits(*longest)} : SizedJob{at(shortest_)};
  }

 private:
  [[nodiscard]] JobDocument at(std::int64_t length) const {
    return with_count(job_, "training.seq_len", length);
  }

  [[nodiscard]] std::vector<JobSpec> slices_at(std::int64_t length) const {
    JobSpec spec = spec_;
    spec.state<&Training::seq_len>(length);
    return slices_of(spec, Reach::Wide);
  }

  /// A power of two. A sequence must hold the job's prompts, images, documents and mean length.
  [[nodiscard]] std::int64_t shortest_valid() const {
    constexpr std::int64_t kLongestTried = 1 << 20;
    Outlines outlines;
    const auto is_valid = [&](const JobSpec& slice) { return sample_of(slice, outlines).has_value(); };
    for (std::int64_t length = kShortestSequence; length <= kLongestTried; length *= 2) {
      if (std::ranges::any_of(slices_at(length), is_valid)) return length;
    }
    return kShortestSequence;
  }

  /// Whether each layout of the split that is searched at `length` is also searched at `shorter`.
  [[nodiscard]] bool stands_for(std::int64_t shorter, std::int64_t length, SequenceSplit split) const {
    if (shorter >= length) return shorter == length;
    return shorter >= std::max(shortest_, kUsualShortestShard * split.cp) &&
           shorter % std::gcd(length, 2 * split.ranks()) == 0;
  }

  /// Those that have not missed this length, or one that stands for it.
  [[nodiscard]] SequenceSplits open_splits(std::int64_t length) const {
    SequenceSplits open;
    for (const JobSpec& slice : slices_at(length)) open.insert(split_of(slice.job));
    for (const auto& [split, missed] : misses_) {
      if (stands_for(missed, length, split)) open.erase(split);
    }
    return open;
  }

  bool takes_lead(std::optional<Estimate> fit) {
    if (!fit) return false;
    leader_ = std::move(fit->job);
    longest_ = std::max(longest_, leader_->training.seq_len);
    misses_.erase(split_of(*leader_));
    return true;
  }

  bool leader_holds(std::int64_t length) {
    const Parallel& mesh = leader_.value().parallel;
    return takes_lead(inquiry_.any_fit(at(length), Inquiry::Look::Thorough, {}, [&](JobSpec& spec) {
      spec.state<&Parallel::tp>(mesh.tp);
      spec.state<&Parallel::cp>(mesh.cp);
      spec.state<&Parallel::pp>(mesh.pp);
      if (!spec.job.model->moe) return;
      spec.state<&Parallel::ep>(mesh.ep);
      spec.state<&Parallel::etp>(mesh.etp);
    }));
  }

  bool any_holds(const SequenceSplits& splits, std::int64_t length) {
    if (takes_lead(inquiry_.any_fit(at(length), Inquiry::Look::Thorough, splits))) return true;
    for (const SequenceSplit split : splits) misses_.emplace(split, length);
    return false;
  }

  /// Returns the length that the new leader holds. The splits that leave a rank the fewest tokens go first.
  std::optional<std::int64_t> challenge(const SequenceSplits& splits, std::int64_t length) {
    std::map<std::pair<int, std::int64_t>, SequenceSplits, std::greater<>> rounds;
    for (const SequenceSplit split : splits) {
      const std::int64_t asked = stands_for(longest_, length, split) ? longest_ : length;
      rounds[{std::bit_width(static_cast<std::uint64_t>(split.ranks())), asked}].insert(split);
    }
    for (const auto& [round, rivals] : rounds) {
      if (any_holds(rivals, round.second)) return round.second;
    }
    return std::nullopt;
  }

  /// Each turn that does not end it rules out one more split.
  bool finds_leader(std::int64_t length) {
    for (;;) {
      SequenceSplits open = open_splits(length);
      if (leader_ && open.erase(split_of(*leader_)) > 0 && any_holds({split_of(*leader_)}, length))
        return true;
      const std::optional<std::int64_t> held = challenge(open, length);
      if (!held) return false;
      if (held == length || leader_holds(length)) return true;
    }
  }

  Inquiry& inquiry_;
  const JobDocument& job_;
  JobSpec spec_;
  std::int64_t shortest_;
  std::optional<Job> leader_;  // the latest layout that fitted
  std::int64_t longest_ = 0;   // of all that did
  std::multimap<SequenceSplit, std::int64_t> misses_;
};

}  // namespace

SizedJob with_longest_sequence(Inquiry& inquiry, const JobDocument& job) {
  const JobSpec spec = read_job(job.document, job.folder);
  if (const auto& tokens = spec.job.training.global_batch_tokens) {
    fail(spec.origin->document,
         "--max seq_len cannot keep global_batch_tokens = {}; state global_batch in its place", *tokens);
  }
  return LengthSearch(inquiry, job).run();
}

}  // namespace rankcast
