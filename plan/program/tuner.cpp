#include "plan/program/tuner.h"

#include <algorithm>

#include "job/loader.h"
#include "plan/program/solver.h"
#include "sim/passes/passes.h"
#include "sim/schedule/schedule.h"

namespace rankcast::program_plan {
namespace {

using Choices = std::vector<std::function<void(JobSpec&)>>;

/// Settings times ops, up to which all settings are tried.
constexpr double kQuickToTryAll = 1000;
/// Microbatches for each stage, with which a pipeline's bubble is small.
constexpr std::int64_t kFullPipeline = 8;

/// States a key that the job leaves open.
template <auto Field>
void choose(JobSpec& spec, FieldType<Field> value) {
  if (!spec.states<Field>()) spec.state<Field>(std::move(value));
}

template <auto Field>
Choices each_of(const JobSpec& spec, const std::vector<FieldType<Field>>& values) {
  Choices choices;
  for (const auto& value : values)
    choices.emplace_back([value](JobSpec& varied) { choose<Field>(varied, value); });
  if (spec.states<Field>()) choices.resize(1);
  return choices;
}

/// Layers are dealt to stages by their time, or else evenly.
Choices split_choices(const JobSpec& spec) {
  Choices choices{[](JobSpec& /*varied*/) {}};
  if (spec.job.parallel.pp > 1 && !spec.states<&Parallel::layers_per_stage>())
    choices.emplace(choices.begin(), [](JobSpec& varied) { varied.state<&Parallel::layers_per_stage>({}); });
  return choices;
}

std::optional<Job> resolved_under(JobSpec spec, const Choices::value_type& choice) {
  choice(spec);
  split_choices(spec).front()(spec);
  return try_resolve(spec);
}

/// Those that the framework runs, from the least sharded to the most. Where it has engines, either of two can
/// shard gradients and weights.
Choices zero_choices(const JobSpec& spec) {
  Choices choices;
  for (const Job& job : under_each_zero(spec)) {
    const int zero = job.parallel.zero;
    const Choices unchanged{[](JobSpec& /*varied*/) {}};
    const Choices engines = job.training.engine && zero >= 2
                                ? each_of<&Training::engine>(spec, {Engine::DeepSpeed, Engine::Fsdp})
                                : unchanged;
    const Choices releases =
        zero == 3 && trains(job) ? each_of<&Parallel::reshard_after_forward>(spec, {false, true}) : unchanged;
    for (const auto& engine : engines) {
      for (const auto& release : releases) {
        const auto choice = [=](JobSpec& varied) {
          varied.state<&Parallel::zero>(zero);
          engine(varied);
          release(varied);
        };
        if (resolved_under(spec, choice)) choices.emplace_back(choice);
      }
    }
  }
  return choices;
}

/// The first is the job's own, or the default.
Choices schedule_choices(const JobSpec& spec) {
  Choices choices{[](JobSpec& /*varied*/) {}};
  if (spec.job.parallel.pp == 1) return choices;
  for (const ScheduleKind kind : generated_schedules()) {
    if (spec.states<&Parallel::schedule>() ? kind != spec.job.parallel.schedule
                                           : kind == ScheduleKind::OneFOneB)
      continue;
    const bool counts_chunks = kind == ScheduleKind::Interleaved && !spec.states<&Parallel::virtual_stages>();
    for (const int chunks : counts_chunks ? std::vector{2, 3, 4, 8} : std::vector{0}) {
      choices.emplace_back([kind, chunks](JobSpec& varied) {
        varied.state<&Parallel::schedule>(kind);
        if (chunks > 0) varied.state<&Parallel::virtual_stages>(chunks);
      });
    }
  }
  return choices;
}

/// Where the framework offers it without a change of kernels.
template <auto Field>
void overlap_if_offered(JobSpec& spec) {
  const std::optional<Job> before = spec.states<Field>() ? std::nullopt : try_resolve(spec);
  if (!before || field_of<Field>(*before)) return;
  spec.state<Field>(true);
  const std::optional<Job> after = try_resolve(spec);
  if (!after || after->training.compile != before->training.compile) spec.forget<Field>();
}

bool has_replicas(const Program& program) {
  return std::ranges::any_of(program.tensors, [](const Tensor& tensor) { return !tensor.replicas.empty(); });
}

/// All that can be hidden, then the same without tensor-parallel traffic, then the framework's default.
Choices overlap_choices(const Program& program, bool trains) {
  const auto most = [is_shared = has_replicas(program), trains](JobSpec& spec) {
    if (is_shared && trains) overlap_if_offered<&Overlap::grad_reduce>(spec);
    if (is_shared && spec.job.parallel.zero > 0) overlap_if_offered<&Overlap::param_gather>(spec);
    if (spec.job.parallel.pp > 1) overlap_if_offered<&Overlap::pp>(spec);
  };
  Choices choices{most, [](JobSpec& /*varied*/) {}};
  if (std::ranges::any_of(program.meshes,
                          [](const Mesh& mesh) { return mesh.axes_with(AxisRole::Tensor) != 0; })) {
    choices.emplace(choices.begin(), [most](JobSpec& spec) {
      most(spec);
      overlap_if_offered<&Overlap::tp>(spec);
    });
  }
  return choices;
}

}  // namespace

std::vector<Job> under_each_zero(const JobSpec& spec) {
  std::vector<Job> jobs;
  for (const auto& choice : each_of<&Parallel::zero>(spec, {0, 1, 2, 3})) {
    if (std::optional<Job> job = resolved_under(spec, choice)) jobs.push_back(*std::move(job));
  }
  return jobs;
}

std::vector<const SettingValue*> open_values(const JobSpec& spec, const Job& job,
                                             const SearchOptions& options) {
  std::vector<const SettingValue*> values = OpenSettings(spec, options.without).for_job(job);
  std::erase_if(values, [&](const SettingValue* value) { return !settings()[value->key].applies_to(job); });
  return values;
}

Tuner::Tuner(JobSpec spec, const Job& job, const SearchOptions& options)
    : spec_(std::move(spec)),
      options_(options),
      program_(job.program, complete(read_forward(job)), job.training.grad_accum),
      counts_(spec_.states<&Training::grad_accum>() ? std::vector{program_.count()} : program_.counts()),
      files_(counts_.size()),
      savers_(open_values(spec_, job, options)) {
  std::erase_if(savers_, [](const SettingValue* value) {
    return value->use == SettingUse::Resort || value->use == SettingUse::Finish;
  });
  list_choices();
}

void Tuner::list_choices() {
  for (std::size_t index = 0; index < counts_.size(); ++index) {
    choices_[kMicrobatches].emplace_back([this, index](JobSpec& spec) {
      if (!files_[index]) files_[index] = program_.with_count(counts_[index]);
      spec.job.program = files_[index];
      spec.state<&Training::grad_accum>(counts_[index]);
    });
  }
  JobSpec as_solved = spec_;
  as_solved.state<&Training::grad_accum>(program_.count());
  choices_[kZero] = zero_choices(as_solved);
  // Where there is nobody to shard over, the stages are all the same.
  if (!has_replicas(program_.program()) && choices(kZero) > 1) choices_[kZero].resize(1);
  choices_[kSchedule] = schedule_choices(spec_);
  choices_[kSplit] = split_choices(spec_);
  choices_[kOverlap] = overlap_choices(program_.program(), trains(spec_.job));
  choices_[kRecompute] =
      each_of<&Training::recompute>(spec_, {Recompute::None, Recompute::Op, Recompute::Full});
  if (!trains(spec_.job) || layers_in(program_.program().pattern()) == 0) choices_[kRecompute].resize(1);
}

std::optional<Trial> Tuner::simulated(JobSpec spec) const {
  const std::optional<Job> job = try_resolve(spec);
  if (!job) return std::nullopt;
  try {
    const Estimate result = estimate(*job);
    // A search for the least memory never settles for what fits.
    const bool fits = options_.ranking != Ranking::Leanest && options_.fit.accepts(result);
    return Trial{std::move(spec), result.step_time, result.peak_device, mesh_key(*job), fits};
  } catch (const InputError&) {
    return std::nullopt;  // a setting that only the simulator refuses
  }
}

const Trial* Tuner::trial_at(const Point& point) {
  if (options_.is_stopped()) return nullptr;
  const auto [entry, is_new] = tried_.try_emplace(point);
  std::optional<Trial>& trial = entry->second;
  if (!is_new) return trial ? &*trial : nullptr;
  JobSpec spec = spec_;
  for (const int knob : {kMicrobatches, kZero, kSchedule, kSplit, kRecompute, kOverlap})
    choices_.at(knob)[point.at(knob)](spec);
  trial = simulated(spec);
  if (trial && !trial->fits && !savers_.empty()) {
    state_values(spec, savers_);
    if (std::optional<Trial> leaner = simulated(std::move(spec))) trial = std::move(leaner);
  }
  if (trial) trial->recomputes = point[kRecompute] > 0;
  return trial ? &*trial : nullptr;
}

bool Tuner::move_if_better(Point& point, int knob, int choice) {
  if (choice < 0 || choice >= choices(knob)) return false;
  Point moved = point;
  moved.at(knob) = choice;
  const Trial* const present = trial_at(point);
  const Trial* const other = trial_at(moved);
  if (other == nullptr || (present != nullptr && present->badness() <= other->badness())) return false;
  point = moved;
  return true;
}

void Tuner::walk_microbatches(Point& point) {
  for (const int step : {-1, 1}) {
    while (move_if_better(point, kMicrobatches, point[kMicrobatches] + step)) {
    }
  }
}

/// With the least recomputation that fits, under the most and the least sharding that are worth having.
void Tuner::probe() {
  if (choices(kZero) == 0) return;
  const std::int64_t stages = spec_.job.parallel.pp;
  const std::int64_t usual = stages > 1 ? kFullPipeline * stages : program_.count();
  const auto first = static_cast<int>(
      std::max<std::ptrdiff_t>(std::ranges::upper_bound(counts_, usual) - counts_.begin() - 1, 0));
  const auto has_fit = [&] { return best() != nullptr && best()->fits; };
  for (int recompute = 0; recompute < choices(kRecompute) && !has_fit(); ++recompute) {
    for (const int count : {first, choices(kMicrobatches) - 1}) {
      if (has_fit()) break;
      for (const int zero : {std::min(1, choices(kZero) - 1), choices(kZero) - 1})
        trial_at({count, zero, 0, 0, 0, recompute});
    }
  }
  if (std::optional<Point> point = best_point({}); point && has_fit() && !options_.takes_any)
    walk_microbatches(*point);
}

void Tuner::descend(Point point) {
  for (Point before{-1}; std::exchange(before, point) != point;) {
    for (int knob = kZero; knob < kRecompute; ++knob) {
      for (int choice = 0; choice < choices(knob); ++choice) move_if_better(point, knob, choice);
    }
    walk_microbatches(point);
  }
}

void Tuner::try_all(Point point, int knob) {
  if (knob == kKnobs) {
    trial_at(point);
    return;
  }
  for (point.at(knob) = 0; point.at(knob) < choices(knob); ++point.at(knob)) try_all(point, knob + 1);
}

void Tuner::tune() {
  if (std::exchange(is_tuned_, true)) return;
  double work = real(std::ssize(program_.program().ops));
  for (int knob = 0; knob < kKnobs; ++knob) work *= choices(knob);
  if (options_.exhaustive || work <= kQuickToTryAll) return try_all({}, 0);
  for (int recompute = 0; recompute < choices(kRecompute); ++recompute) {
    Point start = best_point(recompute).value_or(best_point({}).value_or(Point{}));
    start[kRecompute] = recompute;
    descend(start);
    // More recomputation only helps where memory has ruled out something faster.
    const Trial* const leader = best();
    const auto is_faster = [&](const Trial* trial) { return trial->time < leader->time; };
    if (leader != nullptr && leader->fits && options_.ranking != Ranking::Frontier &&
        std::ranges::none_of(trials(), is_faster))
      return;
  }
}

std::optional<Tuner::Point> Tuner::best_point(std::optional<int> recompute) const {
  std::optional<Point> point;
  const Trial* best = nullptr;
  for (const auto& [each, trial] : tried_) {
    if (!trial || each[kRecompute] != recompute.value_or(each[kRecompute])) continue;
    if (best != nullptr && best->badness() <= trial->badness()) continue;
    best = &*trial;
    point = each;
  }
  return point;
}

const Trial* Tuner::best() const {
  const std::vector<const Trial*> all = trials();
  return all.empty() ? nullptr : std::ranges::min(all, {}, &Trial::badness);
}

std::vector<const Trial*> Tuner::trials() const {
  std::vector<const Trial*> trials;
  for (const auto& [point, trial] : tried_) {
    if (trial) trials.push_back(&*trial);
  }
  return trials;
}

bool Tuner::is_short_of_memory() const { return !std::ranges::all_of(trials(), &Trial::fits); }

}  // namespace rankcast::program_plan
