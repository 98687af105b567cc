// Each step solves the whole robust problem on the linearised errors, so that few evaluations are needed.
#include "calibrate/least_squares.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "job/threads.h"

namespace rankcast {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double kKnee = 0.01;
constexpr double kTypicalError = 0.04;  // turns a weight into the information of a Gaussian
constexpr double kDifference = 0.05;
constexpr double kLongestStep = 1;
constexpr double kLargeError = 0.2;
constexpr double kFarMove = 0.15;  // after which a slope that was 0 is probed again
constexpr double kFirstDamping = 1e-3;
constexpr double kLeastGain = 2e-4;  // of the cost, for a step to be worth evaluating
constexpr int kMostReweightings = 15;
constexpr int kReweightingsFromASolution = 6;
constexpr double kSettled = 1e-3;

bool is_allowed(const Observation& observation, double error) {
  return observation.allowed == (error > 0 ? Allowed::Above : Allowed::Below);
}

class Solver {
 public:
  Solver(const Problem& problem, Solution solution, const Effort& effort)
      : problem_(&problem),
        effort_(effort),
        unknowns_(problem.unknowns),
        now_(std::move(solution)),
        scale_(unknowns_.size()) {}

  Solution from_prior() && {
    now_.point.assign(unknowns_.size(), 0);
    now_.errors.assign(observations().size(), 0);
    now_.slopes.resize(observations().size());
    differentiate();
    judge_unknowns();
    tie_undetermined();
    int jacobians = effort_.jacobians - 1;
    for (bool moved = descend(); moved && jacobians > 0; --jacobians) {
      differentiate();
      moved = descend();
    }
    return std::move(now_);
  }

  Solution linearised() && {
    tie_undetermined();
    damping_ = 0;
    longest_step_ = HUGE_VAL;
    reweightings_ = kReweightingsFromASolution;
    std::vector<double> point = proposal();
    now_.errors = linearised_errors(point);
    now_.point = std::move(point);
    return std::move(now_);
  }

 private:
  /// The normal equations of some of the unknowns.
  struct System {
    std::vector<Index> rows;  // by unknown; -1 for one that takes no part
    MatrixXd curvature;       // its lower triangle
    VectorXd gradient;
  };

  [[nodiscard]] static System system_of(const std::vector<bool>& takes_part) {
    std::vector<Index> rows;
    Index size = 0;
    rows.reserve(takes_part.size());
    for (const bool takes : takes_part) rows.push_back(takes ? size++ : -1);
    return {std::move(rows), MatrixXd::Zero(size, size), VectorXd::Zero(size)};
  }

  /// The slopes of an error by the rows of a system.
  using Slopes = std::vector<std::pair<Index, double>>;

  /// Adds `weight` times half the square of an error.
  static void add_square(const Slopes& slopes, double weight, double error, System& system) {
    for (const auto& [column, slope] : slopes) {
      system.gradient(column) += weight * slope * error;
      double* const entries = &system.curvature(0, column);
      for (const auto& [row, other] : slopes) {
        if (row >= column) entries[row] += weight * slope * other;
      }
    }
  }

  [[nodiscard]] const std::vector<Observation>& observations() const { return problem_->observations; }

  void differentiate() {
    for_each_index(observations().size(), [&](std::size_t i) {
      if (observations()[i].weight > 0) differentiate(i);
    });
    differentiated_at_ = now_.point;
  }

  void differentiate(std::size_t i) {
    const std::vector<std::size_t>& touching = observations()[i].unknowns;
    const Probe probe = problem_->probe(i);
    std::vector<double> point = now_.point;
    now_.errors[i] = probe(point, std::nullopt);
    now_.slopes[i].resize(touching.size());
    for (std::size_t k = 0; k < touching.size(); ++k) {
      const std::size_t u = touching[k];
      const bool probed_here =
          !differentiated_at_.empty() && std::abs(point[u] - differentiated_at_[u]) < kFarMove;
      if (now_.slopes[i][k] == 0 && probed_here) continue;
      const double step = point[u] + kDifference <= problem_->unknowns[u].most ? kDifference : -kDifference;
      point[u] += step;
      now_.slopes[i][k] = (probe(point, u) - now_.errors[i]) / step;
      point[u] = now_.point[u];
      const bool is_stuck = now_.slopes[i][k] == 0 && std::abs(now_.errors[i]) > kLargeError;
      if (is_stuck && effort_.looks_far && differentiated_at_.empty())
        now_.slopes[i][k] = far_slope(probe, u, now_.errors[i]);
    }
  }

  /// Of the secant to a distant point at which the error has moved toward 0, if there is one.
  [[nodiscard]] double far_slope(const Probe& probe, std::size_t u, double error) const {
    std::vector<double> point = now_.point;
    for (const double step : {-kLongestStep, kLongestStep}) {
      point[u] = std::clamp(now_.point[u] + step, problem_->unknowns[u].least, problem_->unknowns[u].most);
      const double moved = probe(point, u) - error;
      if (moved * error < 0) return moved / (point[u] - now_.point[u]);
    }
    return 0;
  }

  /// The change of an error, to first order, on the way to `point`.
  [[nodiscard]] double change(std::size_t i, std::span<const double> point) const {
    const std::vector<std::size_t>& touching = observations()[i].unknowns;
    double sum = 0;
    for (std::size_t k = 0; k < now_.slopes[i].size(); ++k)
      sum += now_.slopes[i][k] * (point[touching[k]] - now_.point[touching[k]]);
    return sum;
  }

  [[nodiscard]] std::vector<double> linearised_errors(std::span<const double> point) const {
    std::vector<double> errors = now_.errors;
    for (std::size_t i = 0; i < errors.size(); ++i) errors[i] += change(i, point);
    return errors;
  }

  [[nodiscard]] std::vector<double> true_errors(std::span<const double> point) const {
    std::vector<double> errors = now_.errors;
    for_each_index(errors.size(), [&](std::size_t i) {
      const auto moves = [&](std::size_t u) { return point[u] != now_.point[u]; };
      if (observations()[i].weight == 0 || std::ranges::none_of(observations()[i].unknowns, moves)) return;
      errors[i] = problem_->probe(i)(point, std::nullopt);
    });
    return errors;
  }

  [[nodiscard]] double centre(std::size_t u, std::span<const double> point) const {
    const std::optional<std::size_t>& parent = unknowns_[u].parent;
    return parent ? point[*parent] : 0;
  }

  [[nodiscard]] double cost(std::span<const double> point, std::span<const double> errors) const {
    double sum = 0;
    for (std::size_t i = 0; i < errors.size(); ++i) {
      if (!is_allowed(observations()[i], errors[i]))
        sum += observations()[i].weight * (std::hypot(errors[i], kKnee) - kKnee);
    }
    for (std::size_t u = 0; u < point.size(); ++u)
      sum += std::pow((point[u] - centre(u, point)) / unknowns_[u].width, 2) / 2;
    return sum;
  }

  /// An undetermined unknown moves with its parent, so its slope is the parent's.
  [[nodiscard]] Slopes slopes_in(const System& system, std::size_t i) const {
    Slopes slopes;
    for (std::size_t k = 0; k < now_.slopes[i].size(); ++k) {
      if (now_.slopes[i][k] == 0 || observations()[i].weight == 0) continue;
      const std::size_t u = observations()[i].unknowns[k];
      const Index row = system.rows[system.rows[u] >= 0 ? u : unknowns_[u].parent.value_or(u)];
      if (row >= 0) slopes.emplace_back(row, now_.slopes[i][k]);
    }
    return slopes;
  }

  /// Judges each unknown on its own prior: does the data say enough about it? One that no error depends on is
  /// determined through its children.
  void judge_unknowns() {
    std::vector<bool> is_felt(unknowns_.size());
    for (std::size_t i = 0; i < observations().size(); ++i) {
      for (std::size_t k = 0; k < now_.slopes[i].size(); ++k) {
        if (now_.slopes[i][k] != 0) is_felt[observations()[i].unknowns[k]] = true;
      }
    }
    System system = system_of(is_felt);
    for (std::size_t i = 0; i < observations().size(); ++i)
      add_square(slopes_in(system, i), observations()[i].weight / kTypicalError, 0, system);
    for (std::size_t u = 0; u < unknowns_.size(); ++u) {
      if (is_felt[u]) add_square({{system.rows[u], 1 / unknowns_[u].width}}, 1, 0, system);
    }
    const Index size = system.gradient.size();
    const MatrixXd covariance = system.curvature.llt().solve(MatrixXd::Identity(size, size));
    for (std::size_t u = 0; u < unknowns_.size(); ++u) {
      const Index row = system.rows[u];
      const double width = unknowns_[u].width;
      scale_[u] = is_felt[u] ? system.curvature(row, row) : 0;
      now_.spread.push_back(is_felt[u] ? std::sqrt(covariance(row, row)) : width);
      now_.determined.push_back(1 - std::pow(now_.spread[u] / width, 2) >= effort_.least_determined);
    }
    for (std::size_t u = 0; u < unknowns_.size(); ++u) {
      const std::optional<std::size_t>& parent = unknowns_[u].parent;
      if (parent && now_.determined[u] && !is_felt[*parent]) now_.determined[*parent] = true;
    }
  }

  /// Leaves each unknown its nearest determined ancestor as its parent.
  void tie_undetermined() {
    for (Unknown& unknown : unknowns_) {
      std::optional<std::size_t>& parent = unknown.parent;
      while (parent && !now_.determined[*parent]) parent = problem_->unknowns[*parent].parent;
    }
  }

  /// Of one round of reweighted least squares at `point`.
  [[nodiscard]] System reweighted(std::span<const double> point, std::span<const Slopes> slopes) const {
    System system = system_of(now_.determined);
    const std::vector<double> errors = linearised_errors(point);
    for (std::size_t i = 0; i < errors.size(); ++i) {
      if (is_allowed(observations()[i], errors[i])) continue;
      add_square(slopes[i], observations()[i].weight / std::hypot(errors[i], kKnee), errors[i], system);
    }
    for (std::size_t u = 0; u < point.size(); ++u) {
      if (!now_.determined[u]) continue;
      Slopes prior{{system.rows[u], 1}};
      add_square(prior, damping_ * scale_[u], point[u] - now_.point[u], system);
      if (const std::optional<std::size_t>& parent = unknowns_[u].parent)
        prior.emplace_back(system.rows[*parent], -1);
      add_square(prior, 1 / std::pow(unknowns_[u].width, 2), point[u] - centre(u, point), system);
    }
    return system;
  }

  /// Returns the longest move. An unknown that presses against a bound is held there.
  [[nodiscard]] double take_step(System system, std::vector<double>& point) const {
    const auto least = [&](std::size_t u) {
      return std::max(unknowns_[u].least, now_.point[u] - longest_step_);
    };
    const auto most = [&](std::size_t u) {
      return std::min(unknowns_[u].most, now_.point[u] + longest_step_);
    };
    for (std::size_t u = 0; u < point.size(); ++u) {
      const Index row = system.rows[u];
      if (row < 0 || (system.gradient(row) > 0 ? point[u] > least(u) : point[u] < most(u))) continue;
      system.curvature.row(row).setZero();
      system.curvature.col(row).setZero();
      system.curvature(row, row) = 1;
      system.gradient(row) = 0;
    }
    const VectorXd step = system.curvature.llt().solve(system.gradient);
    for (std::size_t u = 0; u < point.size(); ++u) {
      if (now_.determined[u]) point[u] = std::clamp(point[u] - step(system.rows[u]), least(u), most(u));
    }
    for (std::size_t u = 0; u < point.size(); ++u) {
      if (!now_.determined[u]) point[u] = centre(u, point);
    }
    return step.size() > 0 ? step.lpNorm<Eigen::Infinity>() : 0;
  }

  [[nodiscard]] std::vector<double> proposal() const {
    const System layout = system_of(now_.determined);
    std::vector<Slopes> slopes;
    slopes.reserve(observations().size());
    for (std::size_t i = 0; i < observations().size(); ++i) slopes.push_back(slopes_in(layout, i));
    std::vector<double> point = now_.point;
    for (int round = 0; round < reweightings_; ++round) {
      if (take_step(reweighted(point, slopes), point) < kSettled) break;
    }
    return point;
  }

  /// Broyden's rule, in the form that scales each slope and so keeps the zeros.
  void update_slopes(std::span<const double> point, std::span<const double> errors) {
    for (std::size_t i = 0; i < errors.size(); ++i) {
      if (observations()[i].weight == 0) continue;
      const std::vector<std::size_t>& touching = observations()[i].unknowns;
      std::vector<double>& slopes = now_.slopes[i];
      const auto part = [&](std::size_t k) {
        return slopes[k] * (point[touching[k]] - now_.point[touching[k]]);
      };
      double squares = 1e-6;  // a step that hardly moves the error teaches nothing
      for (std::size_t k = 0; k < slopes.size(); ++k) squares += part(k) * part(k);
      const double miss = errors[i] - now_.errors[i] - change(i, point);
      for (std::size_t k = 0; k < slopes.size(); ++k)
        slopes[k] *= std::clamp(1 + (miss * part(k) / squares), 0.5, 2.0);
    }
  }

  /// Returns whether there was a step worth trying.
  bool descend() {
    for (int step = 0; step < effort_.steps_each; ++step) {
      const double before = cost(now_.point, now_.errors);
      std::vector<double> point = proposal();
      if (before - cost(point, linearised_errors(point)) <= kLeastGain * before) return step > 0;
      std::vector<double> errors = true_errors(point);
      if (!(cost(point, errors) < before)) {
        damping_ *= 10;
        continue;
      }
      damping_ /= 3;
      update_slopes(point, errors);
      now_.point = std::move(point);
      now_.errors = std::move(errors);
    }
    return true;
  }

  const Problem* problem_;
  Effort effort_;
  std::vector<Unknown> unknowns_;  // with the undetermined ones tied
  Solution now_;
  std::vector<double> differentiated_at_;
  std::vector<double> scale_;  // of the damping
  int reweightings_ = kMostReweightings;
  double longest_step_ = kLongestStep;
  double damping_ = kFirstDamping;
};

}  // namespace

Solution solve(const Problem& problem, const Effort& effort) {
  if (problem.unknowns.empty()) return {};
  return Solver(problem, {}, effort).from_prior();
}

Solution solve_linearised(const Problem& problem, Solution solution) {
  if (problem.unknowns.empty()) return {};
  return Solver(problem, std::move(solution), {}).linearised();
}

}  // namespace rankcast
