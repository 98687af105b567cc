// How well estimates match measured runs, by suite.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "calibrate/validate/outcome.h"

namespace rankcast {

/// A suite that is not listed weighs 1.
using SuiteWeights = std::map<std::string, double, std::less<>>;

double weight_of(const SuiteWeights& weights, std::string_view suite);

struct ErrorScore {
  std::size_t runs = 0;
  double mean = 0;  // of the errors' sizes
  double bias = 0;  // their median
  double low = 0;   // their 10% quantile
  double high = 0;  // their 90% quantile
};

struct WorstCase {
  std::string id;
  double error = 0;
};

struct SuiteScore {
  std::string suite;
  double weight = 1;
  std::size_t runs = 0;
  std::size_t refused = 0;
  std::optional<ErrorScore> time;
  std::optional<ErrorScore> memory;
  std::optional<ErrorScore> phases;
  std::optional<double> fit;         // of the runs that finished, the share said to fit
  std::optional<double> oom;         // of those that ran out of memory, if there are ten, the share said to
  std::optional<double> plain_fits;  // of the runs that finished, the share said to fit and not to be tight
  std::optional<double> oom_warned;  // of those that ran out of memory, the share said to, or to be tight
  std::optional<double> regret;      // throughput lost by launching each sweep's predicted best
  std::optional<double> in_range;    // share of the step times inside their predicted range
  std::vector<WorstCase> worst_times;
  std::vector<WorstCase> worst_memory;
};

struct Validation {
  std::vector<Outcome> outcomes;
  std::vector<SuiteScore> suites;  // by name
  /// Over the suites of full weight, each counting the same whatever its size.
  SuiteScore overall;
  bool in_sample = false;  // the runs are the built-in ones, on which the shipped values were fitted
};

Validation score(std::vector<Outcome> outcomes, const SuiteWeights& weights = {});

}  // namespace rankcast
