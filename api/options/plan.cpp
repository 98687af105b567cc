// The options of plan and compare.
#include <algorithm>

#include "api/options/job.h"
#include "api/options/outputs.h"
#include "api/options/requests.h"
#include "base/document.h"
#include "base/text.h"
#include "base/values.h"
#include "launch/shell/script.h"

namespace rankcast::api {
namespace {

constexpr int kMostPlans = 1000;
constexpr int kMostThreads = 4096;
constexpr int kMostEffort = 1000;

FitRule fit_rule(const Arguments& arguments) {
  FitRule rule{.allow_tight = arguments.has("allow-tight")};
  const Node* headroom = arguments.find("headroom");
  if (headroom == nullptr) return rule;
  const bool is_share = trim(headroom->scalar()).ends_with('%');
  if (!is_share) rule.headroom = as_bytes(*headroom);
  if (is_share) rule.headroom_share = parse_percentage(headroom->scalar()).value_or(-1);
  if (!(rule.headroom_share >= 0 && rule.headroom_share < 1))
    refuse_value(*headroom, "is no share of a GPU", "use one such as 10%, or 8GiB");
  return rule;
}

PlanRequest question_of(const Arguments& arguments) {
  PlanRequest request{.search = {.ranking = Ranking::Both,
                                 .fit = fit_rule(arguments),
                                 .exhaustive = arguments.has("exhaustive")},
                      .frontier = arguments.has("pareto"),
                      .surveys = arguments.has("html")};
  if (const Node* top = arguments.find("top")) request.search.top = as_int(*top, 1, kMostPlans);
  if (const Node* threads = arguments.find("threads"))
    request.search.threads = as_int(*threads, 1, kMostThreads);
  if (const Node* objective = arguments.find("objective")) request.objective = as_enum<Objective>(*objective);
  if (const Node* largest = arguments.find("max")) request.largest = as_enum<Largest>(*largest);
  if (request.largest) arguments.refuse_beside("--max", "keeps the GPUs as they are", {"deadline"});
  if (const Node* deadline = arguments.find("deadline")) {
    request.deadline = as_seconds(*deadline);
    if (request.deadline <= Seconds{}) refuse_value(*deadline, "is no time at all", "use one such as 30d");
  }
  for (const Node& keys : arguments.all("free"))
    std::ranges::move(comma_separated(keys), std::back_inserter(request.free));
  for (const Node& names : arguments.all("without"))
    std::ranges::move(comma_separated(names), std::back_inserter(request.search.without));
  if (const Node* effort = arguments.find("effort")) request.search.effort = as_int(*effort, 1, kMostEffort);
  return request;
}

/// Takes a flag that lists several values out of the arguments.
std::optional<Variation> take_list(Arguments& arguments, const std::string& flag) {
  const Node* typed = arguments.find(flag);
  if (typed == nullptr || comma_separated(*typed).size() < 2) return std::nullopt;
  std::string key = "cluster." + flag;
  std::ranges::replace(key, '-', '_');
  Variation variation = variation_of(key, *typed);
  // A job of flags alone must still state something.
  arguments.options[flag] = {variation.values.front()};
  return variation;
}

/// Pages are passed around, so it hides the value of a variable that may be a secret.
std::string typed_option(const Option& option, const std::string& value) {
  if (!option.takes_value()) {
    if (value == "true" || value == "false") return (value == "true" ? "--" : "--no-") + option.name;
    return fmt::format("--{}={}", option.name, shell::quoted(value));
  }
  const std::string variable = value.substr(0, value.find('='));
  const auto is_in_name = [&](std::string_view word) {
    return lower(variable).find(word) != std::string::npos;
  };
  const bool is_secret =
      option.name == "env" &&
      std::ranges::any_of(split_words("token key secret pass auth credential"), is_in_name) &&
      !parse_number(value.substr(value.find('=') + 1));
  return fmt::format("--{} {}", option.name, shell::quoted(is_secret ? variable + "=hidden" : value));
}

/// The words that ask the question again, for its page to show: "job.yaml", "--gpus 64". They leave out
/// where the answer went.
std::vector<std::string> typed_again(const Arguments& arguments) {
  std::vector<std::string> words = arguments.operands;
  for (std::string& word : words) word = shell::quoted(word);
  for (const Option& option : with_key_flags(plan_options())) {
    if (is_among(option.name, "output|export|html|threads")) continue;
    for (const Node& value : arguments.all(option.name))
      words.push_back(typed_option(option, value.scalar()));
  }
  return words;
}

}  // namespace

std::vector<Option> plan_options() {
  using enum Option::Kind;
  const std::vector<Option> own{
      {"top", Value, "N", "How many plans to list. Default: 5"},
      {"free", Repeated, "KEY,...",
       "Search these keys although the job states them; all frees the whole layout"},
      {"without", Repeated, "NAME,...", "Choose nothing that needs this package or setting, such as deepep"},
      {"headroom", Value, "SIZE", "Keep this much of each GPU free, such as 8GiB or 10%"},
      {"allow-tight", Switch, "", "Also take layouts whose headroom is within the estimate's error"},
      {"pareto", Switch, "", "List the layouts that no other beats in both time and memory"},
      {"max", Value, "seq_len|micro_batch", "Find the largest value that fits"},
      {"deadline", Value, "TIME", "Find the fewest GPUs that finish the run in time, such as 30d"},
      {"objective", Value, "time|cost", "What ranks several jobs, GPUs or GPU counts. Default: time"},
      {"output", Value, "FILE", "Write the recommended plan as a job file", {"o"}},
      {"export", Value, target_choices(),
       "Print the recommended plan's launch flags or file in place of the report"},
      html_option(),
      {"effort", Value, "N", "Search N times as long before settling for the best so far. Default: 1"},
      {"exhaustive", Switch, "", "Simulate every layout: the same plans, slowly"},
      {"threads", Value, "N", "Threads to search on. Default: one for each core"},
  };
  return own + job_options();
}

PlanningRequest plan_request(Arguments arguments) {
  std::vector<std::string> command = typed_again(arguments);
  PlanningRequest request{.prices = take_list(arguments, "price-per-gpu-hour"),
                          .question = question_of(arguments),
                          .command = std::move(command)};
  for (const char* flag : {"gpu", "gpus", "nodes"}) {
    if (auto listed = take_list(arguments, flag)) request.clusters.push_back(*std::move(listed));
  }
  request.jobs = job_request(arguments);
  if (arguments.has("export")) request.target = export_target(arguments, "export");
  return request;
}

void write_files(const PlanningReport& report, const Arguments& arguments, const Context& context) {
  const Planning& planning = report.planning;
  const auto write = [&](std::string_view option, bool has_content, auto content) {
    const Node* path = arguments.find(option);
    if (path == nullptr) return;
    if (has_content && !planning.interrupted) return context.write(*path, content());
    context.warn(fmt::format("{}, so --{} writes nothing",
                             planning.interrupted ? "the search was interrupted" : "there is no plan",
                             option));
  };
  write("output", !planning.plans.empty(),
        [&] { return to_yaml(to_node(plan_to_run(planning).estimate.job)); });
  write("html", !planning.plans.empty() || planning.closest_miss, [&] { return page_of(report, context); });
}

std::vector<Option> compare_options() {
  const Option vary{"vary", Option::Kind::Repeated, "KEY=A,B",
                    "Try each value of a key; several make every combination"};
  return std::vector{vary, html_option()} + job_options();
}

CompareRequest compare_request(const Arguments& arguments) {
  CompareRequest request{job_request(arguments)};
  for (const Node& assignment : arguments.all("vary")) {
    const auto [key, typed] = split_assignment(assignment);
    request.variations.push_back(variation_of(key, typed));
  }
  return request;
}

}  // namespace rankcast::api
