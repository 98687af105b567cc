// Joins the series of a TensorBoard folder into records.
#include "runs/logs/tensorboard_log.h"

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "runs/events/event_reader.h"
#include "runs/logs/metric_names.h"

namespace rankcast {
namespace {

using enum LogField;
constexpr auto kFields = std::to_array(
    {StepTime, DataTime, GradNorm, Reward, GlobalBatch, Samples, Tokens, PeakAllocated, PeakReserved});

bool is_useful(const std::string& tag, std::string_view loss_tag) {
  const std::span name(&tag, 1);
  return !loss_candidates(name, loss_tag).empty() ||
         std::ranges::any_of(kFields, [&](LogField field) { return find_metric(name, field).has_value(); });
}

struct Source {
  LogField field;
  const Series* series;
  double unit;
};

LogRecord record_at(const ScalarPoint& loss, std::span<const Source> others) {
  Reading reading;
  reading.set(Step, real(loss.step));
  reading.set(Loss, loss.value);
  reading.set(Clock, loss.wall_time.value);
  for (const auto& [field, series, unit] : others) {
    const auto point = std::ranges::lower_bound(*series, loss.step, {}, &ScalarPoint::step);
    if (point != series->end() && point->step == loss.step) reading.set(field, point->value * unit);
  }
  return reading.record();
}

}  // namespace

void TensorBoardLog::read_new(const RecordSink& sink) {
  std::vector<std::string> passed_over;
  const Scalars scalars = read_scalars(path_, [&](std::string_view tag) {
    if (is_useful(std::string(tag), loss_tag_)) return true;
    if (passed_over.size() < 8) passed_over.push_back(fmt::format("'{}'", excerpt(tag)));
    return false;
  });
  std::vector<std::string> tags;
  tags.reserve(scalars.by_tag.size());
  for (const auto& [tag, series] : scalars.by_tag) tags.push_back(tag);
  const std::vector<std::size_t> losses = loss_candidates(tags, loss_tag_);
  if (losses.empty()) {
    fail(Place::in(display_name(path_.name)), "no tag holds {}; name one with --loss{}",
         loss_tag_.empty() ? "a training loss" : fmt::format("'{}'", excerpt(loss_tag_)),
         passed_over.empty() ? "" : ", such as " + listed(passed_over));
  }

  warnings_.clear();
  if (losses.size() > 1) warnings_.push_back(several_losses_warning(tags, losses));
  for (const EventFile& file : scalars.files) {
    if (file.corrupt()) warnings_.push_back(file.damage());
  }

  std::vector<Source> others;
  for (const LogField field : kFields) {
    if (const auto tag = find_metric(tags, field))
      others.push_back({field, scalars.find(tags[tag->index]), tag->unit});
  }
  const bool is_policy_loss = names_policy_loss(tags[losses.front()]);
  // After a restart the new points lie among the old, and only their time tells them apart.
  const bool first_reading = last_step_ < 0;
  const Seconds read_up_to = last_time_;
  for (const ScalarPoint& loss : *scalars.find(tags[losses.front()])) {
    const bool is_new =
        loss.wall_time > read_up_to || (loss.wall_time == read_up_to && loss.step > last_step_);
    if (!first_reading && !is_new) continue;
    LogRecord record = record_at(loss, others);
    record.policy_loss = record.policy_loss || is_policy_loss;
    sink(record);
    last_step_ = loss.step;
    last_time_ = std::max(last_time_, loss.wall_time);
  }
}

}  // namespace rankcast
