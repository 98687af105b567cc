// The best layouts of a job, and jobs side by side.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/job.h"
#include "plan/planner.h"
#include "reports/plan/compare_report.h"
#include "reports/plan/recipe_report.h"

namespace rankcast::api {

struct PlanningRequest {
  JobRequest jobs;                  // each file is a job of its own
  std::vector<Variation> clusters;  // each job is planned on each; the kinds of GPU come first
  std::optional<Variation> prices;  // one for each kind of GPU
  PlanRequest question;
  Target target = nullptr;           // the format that is to launch the best plan, if any
  std::vector<std::string> command;  // the operands and options that ask this again, each as a shell takes it
};

struct PlanningReport {
  PlanRequest question;
  Planning planning;
  std::vector<std::string> command;
  std::vector<std::string> waived;   // the names that `JobRequest::ignore` took
  std::optional<RecipePlan> recipe;  // the plan to run as lines of its recipe, where one was planned
};

/// For the best plan, which there must be.
std::string launch_text(const PlanningReport& report, Target target, const Context& context);

PlanningReport plan(const PlanningRequest& request, const Context& context);

std::string render(const PlanningReport& report, Format format, bool coloured);
/// The page also shows the frontier and every mesh, which it searches for unless the question `surveys`.
std::string page_of(const PlanningReport& report, const Context& context);

struct CompareRequest {
  JobRequest jobs;  // each file is a job of its own
  std::vector<Variation> variations;
};

Comparison compare(const CompareRequest& request, const Context& context);
std::string page_of(const Comparison& comparison, const Context& context);

}  // namespace rankcast::api
