// The causes of an estimate's error. They are independent, so the error is the root of the sum of the squares
// of each term's size times the job's exposure to it. The sizes are fitted on sources that a fit has not
// seen.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/node.h"

namespace rankcast {

enum class Term : std::uint8_t {
  EveryJob,
  NewFramework,
  NewGpu,
  NewPrecision,
  NewMethod,
  NewSetup,
  YoungGpu,
  BorrowedKernels,
  LowPrecision,
  PostTraining,
  Experts,
  LearnedRouting,
  Mixers,
  Towers,
  Lora,
  Offload,
  VariedLengths,
  Program,
  Generation,
  Host,
  Communication,
  NewNetwork,
  Scale,
  FullGpu,
  OwnRun,
  Allocator,
};

/// A number for each term: its size, or a job's exposure to it.
struct ByTerm {
  std::array<double, static_cast<std::size_t>(Term::Allocator) + 1> values{};

  double& operator[](Term term) { return values.at(static_cast<std::size_t>(term)); }
  double operator[](Term term) const { return values.at(static_cast<std::size_t>(term)); }
  friend bool operator==(const ByTerm&, const ByTerm&) = default;
};

/// How much of a job a run of the user's own has to have, for a term to shrink. `Nothing`: it never does.
enum class OwnReach : std::uint8_t { Nothing, Node, Network, Scale };

struct ErrorTerm {
  Term term = Term::EveryJob;
  std::string_view name;
  double time = 0;    // its size before any fit; 0 where it does not bear on the step time
  double memory = 0;  // the same for memory
  OwnReach needs = OwnReach::Node;
  std::string_view meaning;
};

std::span<const ErrorTerm> error_terms();

struct ErrorSizes {
  ByTerm time;
  ByTerm memory;
  friend bool operator==(const ErrorSizes&, const ErrorSizes&) = default;
};

ErrorSizes unfitted_error_sizes();

double combined_error(const ByTerm& sizes, const ByTerm& exposure);

/// The `errors` map of a calibration file, and its text. A term that is left out has its unfitted size.
ErrorSizes read_error_sizes(const Node& map);
std::string to_yaml(const ErrorSizes& sizes);

}  // namespace rankcast
