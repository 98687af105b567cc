// The unknowns of a fit: one for each parameter and owner that the measurements meet.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "calibrate/least_squares.h"
#include "job/calibration/calibration.h"

namespace rankcast {

/// What a fit did to one parameter of one owner.
struct Change {
  const FittedParameter* parameter = nullptr;
  std::string owner;
  double before = 0;
  double after = 0;
  double spread = 0;             // what is left of the prior's width
  std::size_t observations = 0;  // that depend on it

  [[nodiscard]] bool at_bound() const { return after <= parameter->least || after >= parameter->most; }
};

class Unknowns {
 public:
  /// `owners` is the owner, and then the relatives from which it would inherit. `value` is the owner's so
  /// far.
  std::size_t add(const FittedParameter& parameter, std::span<const std::string> owners, double value);

  /// Each prior is centred on the nearest relative. `pull` divides the variance of every prior.
  [[nodiscard]] std::vector<Unknown> for_solver(double pull) const;
  /// The same for adapting shipped values to a site, whose typical run they miss by `miss`, as a logarithm.
  [[nodiscard]] std::vector<Unknown> at_a_site(double pull, double miss) const;

  [[nodiscard]] const FittedParameter& parameter(std::size_t unknown) const {
    return *entries_[unknown].parameter;
  }
  [[nodiscard]] double start(std::size_t unknown) const { return entries_[unknown].start; }
  /// `value` moved as the unknown is at `point`, within the parameter's bounds.
  [[nodiscard]] double moved(std::size_t unknown, double value, std::span<const double> point) const;

  /// Of the unknowns that the data determined, and of those that it met and that follow another parameter.
  [[nodiscard]] std::vector<Change> changes(const Problem& problem, const Solution& solution) const;

 private:
  struct Entry {
    const FittedParameter* parameter = nullptr;
    std::vector<std::string> owners;
    double start = 0;
  };

  std::vector<Entry> entries_;
  std::map<std::pair<const FittedParameter*, std::string>, std::size_t> index_;
};

void apply_changes(std::span<const Change> changes, Calibration& calibration);

/// The calibrated preset of a GPU.
Gpu calibrated_preset(const Calibration& calibration, std::string_view name);

/// At most `count` of the items, evenly spaced.
template <class Item>
std::vector<Item> evenly(std::vector<Item> items, std::size_t count) {
  if (items.size() <= count) return items;
  std::vector<Item> picked;
  picked.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    picked.push_back(std::move(items[((2 * i) + 1) * items.size() / (2 * count)]));
  return picked;
}

}  // namespace rankcast
