// The library's calls: each reads its options into a typed request, and renders what that finds.
#include <rankcast/rankcast.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <functional>
#include <system_error>
#include <variant>

#include "api/options/job.h"
#include "api/options/outputs.h"
#include "api/options/requests.h"
#include "api/version.h"
#include "base/file.h"
#include "base/text.h"
#include "base/values.h"

namespace rankcast::inline v1 {
namespace {

api::Arguments arguments_of(const Options& options, std::string_view command,
                            const std::vector<api::Option>& own) {
  api::Arguments arguments{.format = Format::Json};
  for (const auto& [name, value] : options) {
    const std::string flag = "--" + api::usual_spelling(name);
    const api::Option option = option_for(flag, command, own);
    const bool is_negated = flag == "--no-" + option.name;
    arguments.add(option,
                  is_negated ? fmt::format("{}", !as_bool(Node::plain(value, Place::flag(flag)))) : value);
  }
  return arguments;
}

/// Turns the project's errors into the library's one.
template <class Work>
auto with_one_error(const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw Error(error.what());
  } catch (const std::system_error& error) {
    throw Error(error.what());
  }
}

using Found = std::variant<EstimateReport, api::PlanningReport, Comparison, api::ValidationReport>;

/// The context of one call. It keeps what the command would print.
class Call {
 public:
  explicit Call(const std::stop_token& stop) : on_stop_(stop, [this] { stopped_ = true; }) {
    context_.warn = [this](std::string_view message) { result.warnings.emplace_back(message); };
    context_.stop_flag = [this] { return &stopped_; };
    context_.write = [this](const Node& path, std::string_view content) {
      if (api::is_stdout(path)) return void(result.text += content);
      files_->check_output(path);
      write_atomically(path.scalar(), content);
    };
  }

  Found run(Report::Command command, const Request& request) {
    check_cancelled();
    const api::Arguments arguments = read(command, request);
    Found found = find(command, arguments);
    check_cancelled();
    std::visit([&](const auto& report) { write_files(report, arguments, context_); }, found);
    if (api::prints_report(arguments)) result.text = text(found, arguments.format);
    if (request.html) result.html = page(found);
    return found;
  }

  static std::string text(const Found& found, Format format) {
    return std::visit([&](const auto& report) { return render(report, format, /*coloured=*/false); }, found);
  }

  std::string page(const Found& found) {
    std::string html = std::visit([&](const auto& report) { return api::page_of(report, context_); }, found);
    check_cancelled();
    return html;
  }

  Result result;

 private:
  void check_cancelled() const {
    if (stopped_) fail({}, "the call was cancelled");
  }

  api::Arguments read(Report::Command command, const Request& request) {
    constexpr std::array kNames{"estimate", "plan", "compare", "validate"};
    constexpr std::array kOptions{api::estimate_options, api::plan_options, api::compare_options,
                                  api::validate_options};
    const auto index = static_cast<std::size_t>(command);
    api::Arguments arguments = arguments_of(request.options, kNames.at(index),
                                            kOptions.at(index)() + std::vector{api::format_option()});
    arguments.refuse({"jsonl"}, "a call estimates one job; make one for each");
    for (const Input& input : request.inputs) {
      if (input.content) files_->add_text(input.name, *input.content);
      arguments.operands.push_back(input.name);
    }
    api::check_outputs(arguments, *files_);
    return arguments;
  }

  Found find(Report::Command command, const api::Arguments& arguments) {
    if (command == Report::Command::Estimate) return find_estimate(arguments);
    if (command == Report::Command::Plan) return find_plans(arguments);
    if (command == Report::Command::Compare) return api::compare(api::compare_request(arguments), context_);
    return api::validate(api::validate_request(arguments), context_);
  }

  EstimateReport find_estimate(const api::Arguments& arguments) {
    const api::EstimateRequest request = api::estimate_request(arguments);
    if (const Node* stage = arguments.find("dump"))
      result.text = api::dump(request.job, as_enum<Dump>(*stage), {.folder = context_.folder});
    EstimateReport report = api::estimate(request, context_);
    if (const auto failure = api::failed_fit_check(report.estimate, arguments)) {
      result.passed = false;
      result.warnings.push_back(*failure);
    }
    return report;
  }

  api::PlanningReport find_plans(const api::Arguments& arguments) {
    const api::PlanningRequest request = api::plan_request(arguments);
    api::PlanningReport report = api::plan(request, context_);
    result.passed = !report.planning.plans.empty();
    if (result.passed && request.target != nullptr)
      result.text = api::launch_text(report, request.target, context_);
    return report;
  }

  std::atomic<bool> stopped_ = false;
  std::stop_callback<std::function<void()>> on_stop_;
  std::shared_ptr<api::CommandFiles> files_ = std::make_shared<api::CommandFiles>();
  api::Context context_{.folder = {{}, files_}};
};

std::pair<Result, Found> answer(Report::Command command, const Request& request) {
  return with_one_error([&] {
    Call call(request.stop);
    Found found = call.run(command, request);
    return std::pair(std::move(call.result), std::move(found));
  });
}

MonitorOptions read_settings(const Options& options) {
  const std::vector<api::Option> known = api::monitor_options();
  std::vector<std::string_view> names;
  names.reserve(known.size());
  for (const api::Option& option : known) names.emplace_back(option.name);
  for (const auto& [name, value] : options) {
    if (std::ranges::count(names, api::usual_spelling(name)) == 0)
      fail({}, "a loss monitor has no setting {}; {}", excerpt(name), suggestion(name, names));
  }
  return api::monitor_request(arguments_of(options, "watch", known));
}

std::optional<Seconds> checked_time(std::optional<double> time, std::string_view name) {
  if (!time) return std::nullopt;
  if (!std::isfinite(*time) || *time < 0)
    throw Error(fmt::format("{} = {} is no time; give seconds from 0 up", name, *time));
  return Seconds{*time};
}

std::optional<std::int64_t> checked_count(std::optional<std::int64_t> count, std::string_view name,
                                          std::int64_t least = 0) {
  constexpr std::int64_t kMost = std::int64_t{1} << 60;
  if (count && (*count < least || *count > kMost)) {
    throw Error(fmt::format("{} = {} is out of range; give a count from {} to 2^60", name, *count, least));
  }
  return count;
}

}  // namespace

std::string_view version() { return api::kVersion; }

EstimateResult estimate(const Request& request) {
  auto [result, found] = answer(Report::Command::Estimate, request);
  const Estimate& figures = std::get<EstimateReport>(found).estimate;
  return {std::move(result), figures.fits, figures.step_time.value, figures.mfu, figures.peak_device.value};
}

Result plan(const Request& request) { return answer(Report::Command::Plan, request).first; }
Result compare(const Request& request) { return answer(Report::Command::Compare, request).first; }
Result validate(const Request& request) { return answer(Report::Command::Validate, request).first; }

struct Report::State {
  std::pair<Result, Found> answer;
};

Report::Report(Command command, const Request& request)
    : state_(std::make_shared<const State>(State{answer(command, request)})) {}

const Result& Report::result() const { return state_->answer.first; }

std::string Report::text(std::string_view format) const {
  const Node word = Node::plain(std::string(format), Place::flag("--format"));
  return with_one_error([&] { return Call::text(state_->answer.second, as_enum<Format>(word)); });
}

std::string Report::html(const std::stop_token& stop) const {
  return with_one_error([&] { return Call(stop).page(state_->answer.second); });
}

struct LossMonitor::State {
  Monitor monitor;
  WatchResult found;  // its alerts
};

LossMonitor::LossMonitor(const Options& options)
    : state_(
          std::make_unique<State>(State{Monitor(with_one_error([&] { return read_settings(options); }))})) {}

LossMonitor::LossMonitor(LossMonitor&&) noexcept = default;
LossMonitor& LossMonitor::operator=(LossMonitor&&) noexcept = default;
LossMonitor::~LossMonitor() = default;

std::vector<LossMonitor::Notice> LossMonitor::add(const Step& step) {
  const std::int64_t next = state_->monitor.status().last_step.value_or(0) + 1;
  const LogRecord record{.step = checked_count(step.step, "step").value_or(next),
                         .loss = step.loss,
                         .grad_norm = step.grad_norm,
                         .step_time = checked_time(step.step_time_s, "step_time_s"),
                         .clock = checked_time(step.clock_s, "clock_s"),
                         .samples = checked_count(step.samples, "samples"),
                         .tokens = checked_count(step.tokens, "tokens"),
                         .total_steps = checked_count(step.total_steps, "total_steps", 1)};
  std::vector<Notice> notices;
  for (Alert& alert : state_->monitor.add(record)) {
    notices.push_back({std::string(name_of(alert.kind)), alert.step, alert.message});
    state_->found.add(std::move(alert));
  }
  return notices;
}

std::string LossMonitor::json() const {
  WatchResult result = state_->found;
  result.status = state_->monitor.status();
  JsonWriter json;
  write_watch_fields(json.begin_object().field("format", 1), result);
  return json.end_object().text();
}

std::string LossMonitor::line() const {
  return status_line(state_->monitor.status(), std::chrono::system_clock::now());
}

}  // namespace rankcast::inline v1
