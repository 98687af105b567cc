// The table of error terms. A new one is a row here, and its exposure in job/confidence.cpp.
#include "job/calibration/error_terms.h"

#include <cmath>

#include "base/text.h"
#include "base/values.h"

namespace rankcast {
namespace {

constexpr double kLargestTermSize = 10;

// clang-format off
constexpr auto kErrorTerms = std::to_array<ErrorTerm>({
    // term, name, time, memory, the run of one's own that shrinks it, meaning
    {Term::EveryJob, "every_job", 0.06, 0.03, OwnReach::Node, "sites and releases differ"},
    {Term::NewFramework, "new_framework", 0.1, 0.05, OwnReach::Node, "few sources have runs of the framework"},
    {Term::NewGpu, "new_gpu", 0.1, 0, OwnReach::Node, "few sources have runs on the GPU's family"},
    {Term::NewPrecision, "new_precision", 0.1, 0, OwnReach::Node, "few sources have runs in the precision on that family"},
    {Term::NewMethod, "new_method", 0.2, 0.08, OwnReach::Node, "few sources have runs of the post-training method"},
    {Term::NewSetup, "new_setup", 0.06, 0.03, OwnReach::Node, "few sources have runs of this very kind"},
    {Term::YoungGpu, "young_gpu", 0.1, 0, OwnReach::Node, "the GPU's software still gains from release to release"},
    {Term::BorrowedKernels, "borrowed_kernels", 0.05, 0, OwnReach::Node, "the GPU has its relative's kernel timings"},
    {Term::LowPrecision, "low_precision", 0.04, 0, OwnReach::Node, "fp8 or fp4"},
    {Term::PostTraining, "post_training", 0.15, 0.03, OwnReach::Node, "a method other than language modelling, of which few runs are published"},
    {Term::Experts, "experts", 0.08, 0.03, OwnReach::Node, "the experts' kernels and traffic"},
    {Term::LearnedRouting, "learned_routing", 0.1, 0.08, OwnReach::Node, "how well the router is balanced is not known"},
    {Term::Mixers, "mixers", 0.15, 0.05, OwnReach::Node, "state-space and linear attention layers"},
    {Term::Towers, "towers", 0.1, 0.05, OwnReach::Node, "vision and audio towers"},
    {Term::Lora, "lora", 0.06, 0.03, OwnReach::Node, "adapters and quantized weights"},
    {Term::Offload, "offload", 0.1, 0.03, OwnReach::Node, "the host's memory and processor"},
    {Term::VariedLengths, "varied_lengths", 0.08, 0, OwnReach::Node, "only the mean of the lengths is known"},
    {Term::Program, "program", 0.15, 0, OwnReach::Node, "a program's kernels, by the share that was not measured"},
    {Term::Generation, "generation", 0.25, 0, OwnReach::Node, "by the share of the step that generates"},
    {Term::Host, "host", 0.3, 0, OwnReach::Node, "by the share of the step that waits for the host"},
    {Term::Communication, "communication", 0.25, 0, OwnReach::Network, "by the share of the step that waits for communication"},
    {Term::NewNetwork, "new_network", 0.6, 0, OwnReach::Network, "by that share, where few sources have runs on the network"},
    {Term::Scale, "scale", 0.02, 0, OwnReach::Scale, "for each doubling of GPUs beyond the largest run of the framework or the family"},
    {Term::FullGpu, "full_gpu", 0.2, 0, OwnReach::Nothing, "a full GPU's allocator gives up its cache; on the slow side only"},
    {Term::OwnRun, "own_run", 0.8, 0.8, OwnReach::Nothing, "what runs of your own leave of the terms that they reach"},
    {Term::Allocator, "allocator", 0, 0.06, OwnReach::Node, "fragmentation, by the share of memory that is neither weights nor optimizer state"},
});
// clang-format on
static_assert(kErrorTerms.size() == ByTerm().values.size());

void read_term_sizes(const Node* map, ByTerm& sizes) {
  if (map == nullptr) return;
  Fields fields(*map);
  for (const ErrorTerm& row : kErrorTerms) {
    const Node* size = sizes[row.term] > 0 ? fields.optional(row.name) : nullptr;
    if (size != nullptr) sizes[row.term] = as_number(*size, 0, kLargestTermSize);
  }
  fields.finish();
}

std::string term_size_lines(const ByTerm& sizes, double ErrorTerm::* unfitted) {
  std::string text;
  for (const ErrorTerm& row : kErrorTerms) {
    if (row.*unfitted > 0)
      text +=
          fmt::format("    {:<35}  # {}\n", fmt::format("{}: {}", row.name, sizes[row.term]), row.meaning);
  }
  return text;
}

}  // namespace

std::span<const ErrorTerm> error_terms() { return kErrorTerms; }

ErrorSizes unfitted_error_sizes() {
  ErrorSizes sizes;
  for (const ErrorTerm& row : kErrorTerms) {
    sizes.time[row.term] = row.time;
    sizes.memory[row.term] = row.memory;
  }
  return sizes;
}

double combined_error(const ByTerm& sizes, const ByTerm& exposure) {
  double variance = 0;
  for (std::size_t i = 0; i < sizes.values.size(); ++i) {
    const double part = sizes.values[i] * exposure.values[i];
    variance += part * part;
  }
  return std::sqrt(variance);
}

ErrorSizes read_error_sizes(const Node& map) {
  ErrorSizes sizes = unfitted_error_sizes();
  Fields fields(map);
  read_term_sizes(fields.optional("time"), sizes.time);
  read_term_sizes(fields.optional("memory"), sizes.memory);
  fields.finish();
  return sizes;
}

std::string to_yaml(const ErrorSizes& sizes) {
  return fmt::format(
      "errors:  # behind the likely range and the tight margin; fitted on sources left out\n"
      "  time:\n{}  memory:\n{}",
      term_size_lines(sizes.time, &ErrorTerm::time), term_size_lines(sizes.memory, &ErrorTerm::memory));
}

}  // namespace rankcast
