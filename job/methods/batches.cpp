#include "job/methods/batches.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "job/methods/lengths.h"
#include "model/tower.h"

namespace rankcast {
namespace {

/// Whether a batch counts rows that are full of samples, as in pre-training. Elsewhere packing is a budget of
/// tokens.
bool counts_full_rows(const Training& training) {
  return training.packing == Packing::Packed && !training.micro_batch_tokens && training.method == Method::Lm;
}

class Batcher {
 public:
  Batcher(const Job& job, const Training& training, const Parallel& parallel, std::int64_t items)
      : job_(job),
        t_(training),
        p_(parallel),
        lengths_(mean_length(job), real(t_.seq_len), job.behaviour.length_spread),
        sequences_(ceil_div(items, p_.dp) * sequences_in_item(job.training)),
        rows_(std::min(sequences_, t_.micro_batch * sequences_in_item(job.training))) {}

  [[nodiscard]] ShapeBuckets shapes() const {
    if (counts_full_rows(t_)) {
      const Microbatches rows = full(rows_, counted(rows_));
      Microbatches typical = rows;
      typical.document_len =
          std::min<std::int64_t>(rows.document_len, std::llround(lengths_.token_weighted()));
      return {typical, rows};
    }
    if (t_.micro_batch_tokens)
      return within(*t_.micro_batch_tokens * (job_.behaviour.budget_per_gpu ? p_.cp : 1));
    if (t_.packing == Packing::Packed) return within(rows_ * t_.seq_len);
    return {typical(real(rows_), counted(rows_)), full(rows_, counted(rows_))};
  }

 private:
  /// An interleaved pipeline takes its microbatches in whole rounds.
  [[nodiscard]] std::int64_t in_rounds(std::int64_t count) const {
    return p_.virtual_stages > 1 ? round_up(count, p_.pp) : count;
  }
  [[nodiscard]] std::int64_t counted(std::int64_t rows) const { return ceil_div(sequences_, rows); }

  [[nodiscard]] Microbatches full(std::int64_t rows, std::int64_t count) const {
    return {rows, t_.seq_len, t_.document_len, count};
  }

  /// As few microbatches as hold the real tokens, all equally full (verl/utils/seqlen_balancing.py).
  [[nodiscard]] ShapeBuckets within(std::int64_t budget) const {
    budget = std::max(budget, t_.seq_len);
    const auto needed =
        static_cast<std::int64_t>(std::ceil(real(sequences_) * lengths_.mean() / real(budget)));
    const std::int64_t count = in_rounds(std::clamp<std::int64_t>(needed, 1, sequences_));
    const Microbatches usual = typical(real(sequences_) / real(count), count);
    if (pads_rows(t_)) return {usual, full(usual.rows, count)};
    const std::int64_t tokens = std::min(budget, sequences_ * t_.seq_len);
    const std::int64_t rows = ceil_div(tokens, t_.seq_len);
    const std::int64_t length = aligned(real(tokens) / real(rows));
    return {usual, {rows, length, std::min(length, t_.document_len), count}};
  }

  [[nodiscard]] std::int64_t aligned(double length) const {
    const std::int64_t unit = length_unit(p_);
    const std::int64_t least = std::max<std::int64_t>(1, tower_tokens(*job_.model, tower_inputs(t_)));
    return std::min(t_.seq_len,
                    std::max<std::int64_t>(round_up(least, unit), std::llround(length / real(unit)) * unit));
  }

  /// Ranks wait for the one with the most tokens: in every microbatch where they gather weights, and else
  /// once a step, by when their sums have evened out.
  [[nodiscard]] double waited_for(double rows, std::int64_t count, bool pads) const {
    const double own = pads ? lengths_.longest_of(rows) : lengths_.mean();
    if (job_.behaviour.balances_lengths && !pads) return own;
    const double slowest = lengths_.longest_of(real(p_.dp) * (pads ? rows : 1));
    const double draws = (p_.zero >= 2 ? 1 : real(count)) * (pads ? 1 : rows);
    return own + (slowest - own) / std::sqrt(draws);
  }

  [[nodiscard]] Microbatches typical(double rows, std::int64_t count) const {
    const bool pads = pads_rows(t_);
    const double tokens =
        rows * (t_.packing == Packing::MaxLength ? real(t_.seq_len) : waited_for(rows, count, pads));
    // Joined samples cost attention what fewer, longer rows of one length would. Images are counted by the
    // row.
    const bool joins = !pads && t_.images == 0 && t_.audio_seconds == 0 && !t_.source_len;
    const double even_rows =
        joins ? std::max(tokens / lengths_.token_weighted(), std::ceil(tokens / real(t_.seq_len))) : rows;
    Microbatches shape{.rows = std::max<std::int64_t>(1, std::llround(even_rows)), .count = count};
    shape.length = t_.packing == Packing::MaxLength ? t_.seq_len : aligned(tokens / real(shape.rows));
    shape.document_len = std::min(shape.length, t_.document_len);
    shape.filled = real(sequences_) * lengths_.mean() / real(shape.rows * shape.length * count);
    return shape;
  }

  const Job& job_;
  const Training& t_;
  const Parallel& p_;
  Lengths lengths_;
  std::int64_t sequences_;  // of one rank
  std::int64_t rows_;       // of a microbatch, where no budget sets them
};

}  // namespace

double mean_length(const Job& job) {
  if (job.training.mean_seq_len) return real(*job.training.mean_seq_len);
  return real(job.rollout ? job.rollout->mean_prompt_len + job.rollout->mean_completion_len
                          : job.training.seq_len);
}

bool pads_rows(const Training& training) {
  return training.packing == Packing::None || training.packing == Packing::MaxLength;
}

bool lengths_vary(const Job& job) {
  const Training& t = job.training;
  return mean_length(job) < real(t.seq_len) &&
         (t.packing == Packing::None || t.packing == Packing::PaddingFree);
}

std::int64_t rows_attended_as_one(const Training& training) {
  const Training& t = training;
  const bool is_text = t.images == 0 && t.audio_seconds == 0 && !t.source_len;  // towers count by the row
  const bool joins = t.packing == Packing::PaddingFree || (t.packing == Packing::Packed && t.joins_rows);
  return joins && t.attention >= AttentionKernel::Sdpa && is_text ? t.micro_batch : 1;
}

double outgrown_share(const Job& job) {
  constexpr std::int64_t kUsualSteps = 1000;
  const Training& t = job.training;
  const Lengths lengths(mean_length(job), real(t.seq_len), job.behaviour.length_spread);
  return lengths.outgrown(real(t.micro_batch * sequences_in_item(t)),
                          real(t.steps.value_or(kUsualSteps)) * real(t.grad_accum)) /
         real(t.seq_len);
}

std::int64_t length_unit(const Parallel& parallel) { return std::lcm(8, 2 * parallel.cp * parallel.tp); }

int sequences_in_item(const Training& training) {
  if (training.sequences_per_sample) return static_cast<int>(*training.sequences_per_sample);
  const Method method = training.method;
  return method == Method::Dpo || method == Method::Orpo || method == Method::Reward ? 2 : 1;
}

double item_tokens(const Job& job) {
  const Training& training = job.training;
  return counts_full_rows(training) ? real(training.seq_len) : mean_length(job) * sequences_in_item(training);
}

double item_samples(const Job& job) {
  if (job.rollout) return 1 / real(job.rollout->generations);
  return counts_full_rows(job.training) ? real(job.training.seq_len) / mean_length(job) : 1;
}

ShapeBuckets shapes_of(const Job& job, const Training& training, const Parallel& parallel,
                       std::int64_t items) {
  return Batcher(job, training, parallel, items).shapes();
}

}  // namespace rankcast
