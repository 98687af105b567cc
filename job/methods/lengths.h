// The lengths of samples, of which a job states only the mean and the limit.
#pragma once

namespace rankcast {

/// Log-normal lengths, cut off at `limit` and scaled to have the given mean.
class Lengths {
 public:
  /// `spread` is the standard deviation of a length's logarithm. Without one, every sample has the mean
  /// length.
  Lengths(double mean, double limit, double spread);

  [[nodiscard]] double mean() const { return mean_; }
  /// The expected length of the longest of this many samples.
  [[nodiscard]] double longest_of(double samples) const;
  /// Of `batches` that are each padded to the longest of `samples`, the expected sum of the lengths of those
  /// that are longer than all before them and shorter than the limit. One batch, at any place, is known to
  /// reach the limit.
  [[nodiscard]] double outgrown(double samples, double batches) const;
  /// The length of the sample that a random token lies in, which attention's cost follows.
  [[nodiscard]] double token_weighted() const;
  /// The share of the samples that are longer.
  [[nodiscard]] double share_above(double length) const;

 private:
  /// Calls `visit(length, width)` for thin slices that hold nearly all lengths below the limit.
  template <class Visit>
  void for_each_slice(const Visit& visit) const;

  double mean_;
  double limit_;
  double spread_;
  double log_median_ = 0;
};

}  // namespace rankcast
