#include "job/methods/lengths.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace rankcast {
namespace {

double normal_cdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

/// The mean of min(X, limit) to the given power, for a log-normal X.
double cut_moment(double power, double log_median, double spread, double limit) {
  const double z = (std::log(limit) - log_median) / spread;
  const double whole = std::exp(power * log_median + power * power * spread * spread / 2);
  return whole * normal_cdf(z - power * spread) + std::pow(limit, power) * normal_cdf(-z);
}

}  // namespace

Lengths::Lengths(double mean, double limit, double spread)
    : mean_(mean), limit_(limit), spread_(mean < limit ? spread : 0) {
  if (spread_ == 0) return;
  // The cut lowers the mean, so the median lies above that of the uncut distribution.
  double low = std::log(mean) - spread * spread / 2;
  double high = std::log(limit) + 6 * spread;
  for (int halving = 0; halving < 32; ++halving) {
    log_median_ = (low + high) / 2;
    (cut_moment(1, log_median_, spread, limit) < mean ? low : high) = log_median_;
  }
}

double Lengths::share_above(double length) const {
  if (spread_ == 0 || length >= limit_) return length < std::min(mean_, limit_) ? 1 : 0;
  return length > 0 ? normal_cdf((log_median_ - std::log(length)) / spread_) : 1;
}

template <class Visit>
void Lengths::for_each_slice(const Visit& visit) const {
  constexpr int kSlices = 64;
  const double first = log_median_ - 5 * spread_;
  const double width = (std::min(std::log(limit_), log_median_ + 8 * spread_) - first) / kSlices;
  for (int slice = 0; slice < kSlices; ++slice) {
    const double length = std::exp(first + (slice + 0.5) * width);
    visit(length, length * width);
  }
}

double Lengths::longest_of(double samples) const {
  if (spread_ == 0 || samples <= 1) return mean_;
  // The mean, and the integral of how much likelier than one sample the longest is to exceed each length.
  double sum = 0;
  for_each_slice([&](double length, double width) {
    const double below = 1 - share_above(length);
    sum += (below - std::pow(below, samples)) * width;
  });
  return std::clamp(mean_ + sum, mean_, limit_);
}

double Lengths::outgrown(double samples, double batches) const {
  if (spread_ == 0) return 0;
  double sum = 0;
  for_each_slice([&](double length, double width) {
    const double z = (std::log(length) - log_median_) / spread_;
    const double density =
        std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / (std::numbers::sqrt2 * spread_ * length);
    const double below = normal_cdf(z);
    const double shorter = std::pow(below, samples);
    // The n-th batch is the longest so far with a chance of shorter^(n - 1), and comes before the one that is
    // known to reach the limit with one of 1 - n / batches. This is the sum over n.
    const double longer = 1 - shorter;
    const double firsts = longer * batches > 1e-3
                              ? (1 - (1 - std::pow(shorter, batches)) / (longer * batches)) / longer
                              : (batches - 1) / 2;
    sum += length * firsts * samples * std::pow(below, samples - 1) * density * width;
  });
  return sum;
}

double Lengths::token_weighted() const {
  return spread_ == 0 ? mean_ : cut_moment(2, log_median_, spread_, limit_) / mean_;
}

}  // namespace rankcast
