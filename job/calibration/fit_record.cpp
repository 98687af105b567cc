#include "job/calibration/fit_record.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/values.h"
#include "job/calibration/calibration.h"
#include "job/confidence.h"
#include "model/program.h"

namespace rankcast {
namespace {

/// A job whose size lies this many doublings outside those of the runs is wholly unlike them.
constexpr double kUnlikeDoublings = 2;
constexpr double kLargestGap = 100;

/// One of `FitRecord::kSizes`. A program has no model or microbatch, and counts as 1 in those.
std::int64_t recorded_size(const Job& job, std::string_view size) {
  if (size == "gpus") return job.cluster->ranks();
  if (size == "tp") return job.parallel.tp;
  if (size == "pp") return job.parallel.pp;
  if (!job.model) return 1;
  if (size == "hidden") return job.model->hidden;
  return size == "parameters" ? parameter_count(*job.model) : job.training.micro_batch * job.training.seq_len;
}

struct Unlikeness {
  double share = 0;       // 0 inside the spans of the runs, up to 1
  std::string_view size;  // in which the job lies furthest from them
};

Unlikeness unlikeness(const FitRecord& record, const Job& job) {
  const std::span<const RunGroup> own = calibration_in_force(job).own_groups();
  const auto precision_of = [](const RunGroup& group) { return group.kind.precision; };
  if (!own.empty() && std::ranges::count(own, job_kind(job).precision, precision_of) == 0)
    return {1, "precision"};
  Unlikeness furthest;
  for (std::size_t i = 0; i < record.spans.size(); ++i) {
    if (record.spans[i].least == 0) continue;
    const std::int64_t size = recorded_size(job, FitRecord::kSizes[i]);
    const std::int64_t closest = std::clamp(size, record.spans[i].least, record.spans[i].most);
    const double doublings = std::abs(std::log2(real(size) / real(closest)));
    const double share = std::min(1.0, doublings / kUnlikeDoublings);
    if (share > furthest.share) furthest = {share, FitRecord::kSizes[i]};
  }
  return furthest;
}

Gaps read_gaps(const Node& map) {
  Fields fields(map);
  const Gaps gaps{as_number(fields.required("time"), 0, kLargestGap),
                  as_number(fields.required("memory"), 0, kLargestGap)};
  fields.finish();
  return gaps;
}

FitRecord::Span read_span(const Node& list) {
  const std::vector<Node>& ends = as_list(list);
  if (ends.size() != 2) refuse_value(list, "is no span", "write its least and its most, such as [8, 64]");
  const std::int64_t least = as_integer(ends.front(), 1);
  return {least, as_integer(ends.back(), least)};
}

}  // namespace

void FitRecord::add_run(const Job& job) {
  for (std::size_t i = 0; i < kRecordedSizes; ++i) {
    const std::int64_t size = recorded_size(job, kSizes[i]);
    spans[i].least = spans[i].least == 0 ? size : std::min(spans[i].least, size);
    spans[i].most = std::max(spans[i].most, size);
  }
}

Gaps added_errors(const FitRecord& record, const Job& job) {
  const double unlike = unlikeness(record, job).share;
  return {std::hypot(record.missed.time, unlike * record.moved.time),
          std::hypot(record.missed.memory, unlike * record.moved.memory)};
}

std::vector<std::string> doubts(const FitRecord& record, const Job& job) {
  std::vector<std::string> warnings;
  if (const std::string gaps = poor_gaps(record.missed); !gaps.empty()) {
    warnings.push_back(
        fmt::format("the calibration misses its own runs by {}, which is added to this estimate's error; "
                    "check that their "
                    "jobs say what was run, and calibrate again",
                    gaps));
  }
  const Unlikeness unlike = unlikeness(record, job);
  if (const std::string gaps =
          poor_gaps({unlike.share * record.moved.time, unlike.share * record.moved.memory});
      !gaps.empty()) {
    warnings.push_back(fmt::format(
        "the calibration's runs are unlike this job in {}, which adds {} to this estimate's error; calibrate "
        "on a run that is more like it too",
        unlike.size, gaps));
  }
  return warnings;
}

std::string poor_gaps(const Gaps& gaps) {
  std::vector<std::string> words;
  if (gaps.time > kPoorFit) words.push_back(fmt::format("{:.0f}% in time", 100 * gaps.time));
  if (gaps.memory > kPoorFit) words.push_back(fmt::format("{:.0f}% in memory", 100 * gaps.memory));
  return listed(words, "and");
}

FitRecord read_fit_record(const Node& map) {
  Fields fields(map);
  FitRecord record{read_gaps(fields.required("missed")), read_gaps(fields.required("moved"))};
  for (std::size_t i = 0; i < record.spans.size(); ++i) {
    if (const Node* span = fields.optional(FitRecord::kSizes[i])) record.spans[i] = read_span(*span);
  }
  fields.finish();
  return record;
}

std::string to_yaml(const FitRecord& record) {
  std::string text = fmt::format(
      "runs:  # that the values were fitted on; this widens the errors of estimates\n"
      "  missed: {{time: {:.3f}, memory: {:.3f}}}  # how far the fit is still off on them\n"
      "  moved: {{time: {:.3f}, memory: {:.3f}}}   # how far it moved them; added for jobs outside these "
      "spans\n",
      record.missed.time, record.missed.memory, record.moved.time, record.moved.memory);
  for (std::size_t i = 0; i < record.spans.size(); ++i) {
    const auto [least, most] = record.spans[i];
    if (least > 0) text += fmt::format("  {}: [{}, {}]\n", FitRecord::kSizes[i], least, most);
  }
  return text;
}

}  // namespace rankcast
