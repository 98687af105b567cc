// Reads the weights of suites, and finds the job of a log.
#include "cli/arguments/runs.h"

#include <algorithm>

#include "base/text.h"
#include "base/values.h"
#include "cli/arguments/job.h"
#include "cli/console.h"
#include "job/loader.h"

namespace rankcast::cli {

Option weight_option() {
  return {"weight", Option::Kind::Repeated, "SUITE,...=X",
          "Give coarse suites a weight below 1 in a fit, and leave them out of the overall figures"};
}

Option per_run_option() { return {"per-run", Option::Kind::Switch, "", "List every run with its errors"}; }

std::vector<Option> log_job_options() {
  using enum Option::Kind;
  const std::string group = "What ran";
  return {
      {"job",
       Value,
       "JOB",
       "The job file or launch script (default: the arguments that the log lists)",
       {},
       group},
      {"gpu", Value, "GPU", "The GPU, where the files do not tell it", {}, group},
      {"cluster", Value, "CLUSTER", "A cluster preset or file", {}, group},
      {"set", Repeated, "KEY=VALUE", "Set any key of the job, such as cluster.network.kind=efa", {}, group}};
}

std::optional<Job> job_of_log(const Arguments& arguments, const std::string& log) {
  const Node* job = arguments.find("job");
  if (job == nullptr && overrides_of(arguments).empty()) return std::nullopt;
  if (job == nullptr && log == "-") fail({}, "a job cannot be looked for in standard input; add --job JOB");
  const auto [document, folder] = job_document(arguments, job != nullptr ? job->scalar() : log);
  return load_job(document, folder);
}

SuiteWeights suite_weights(const Arguments& arguments, std::span<const MeasuredRun> runs) {
  std::vector<std::string_view> suites;
  for (const MeasuredRun& run : runs) {
    if (std::ranges::count(suites, run.suite) == 0) suites.emplace_back(run.suite);
  }
  SuiteWeights weights;
  for (const Node& assignment : arguments.all("weight")) {
    const std::string_view text = assignment.scalar();
    const std::size_t equals = text.rfind('=');
    const double weight =
        equals != std::string_view::npos ? parse_number(text.substr(equals + 1)).value_or(-1) : -1;
    if (!(weight >= 0 && weight <= 1))
      refuse_value(assignment, "gives no weight from 0 to 1", "write SUITE=0.2");
    for (const std::string_view suite : split(text.substr(0, equals), ',')) {
      if (std::ranges::count(suites, suite) == 0)
        fail(assignment.place(), "no run is of the suite '{}'; {}", excerpt(suite),
             suggestion(suite, suites));
      weights[std::string(suite)] = weight;
    }
  }
  return weights;
}

void warn_of_refusals(const Validation& validation) {
  constexpr std::size_t kMostShown = 5;
  std::size_t refused = 0;
  for (const Outcome& outcome : validation.outcomes) {
    if (!outcome.prediction && ++refused <= kMostShown)
      warn(fmt::format("{} is refused: {}", excerpt(outcome.run->id), outcome.refusal));
  }
  if (refused > kMostShown)
    warn(fmt::format("{} more runs are refused; --per-run --format json says why", refused - kMostShown));
}

}  // namespace rankcast::cli
