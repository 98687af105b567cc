// rankcast export: the flags or the file that launch a job.
#include "cli/commands/export.h"

#include "base/file.h"
#include "base/text.h"
#include "base/values.h"
#include "cli/arguments/job.h"
#include "cli/arguments/outputs.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "job/launch/table.h"
#include "job/loader.h"
#include "sim/estimate.h"

namespace rankcast::cli {
namespace {

std::vector<Option> options() {
  using enum Option::Kind;
  return with_job_options({
      {"to", Value, "megatron|transformers|deepspeed|torchtitan", "The framework that is to run the job"},
      {"output", Value, "FILE", "Write to this file, not to standard output", {"o"}},
  });
}

/// Each as "zero = 3 (was 0)".
std::vector<std::string> changed_settings(const Job& before, const Job& after) {
  std::vector<std::string> changes;
  const launch::KeyValues earlier = launch::launch_keys(before);
  for (const auto& [key, value] : launch::launch_keys(after)) {
    const auto old = earlier.find(key);
    if (old != earlier.end() && old->second != value)
      changes.push_back(fmt::format("{} = {} (was {})", key.substr(key.find('.') + 1), value, old->second));
  }
  return changes;
}

/// A job that names no framework, or another, takes the target's defaults.
Job job_for(Target target, const StatedJob& stated) {
  JobSpec spec = read_job(stated.document, stated.folder);
  const std::optional<Job> own = try_resolve(spec, Forks::Allowed);
  if (spec.states<&Training::framework>()) {
    if (runs_on(own ? own->training : spec.job.training, target)) return resolve(spec);
    warn(fmt::format("the job names framework = {0}; for its estimate on the target, add --framework {1}",
                     spec.job.training.framework, name_of(target)));
    spec.forget<&Training::engine>();
  }
  spec.state(key_of<&Training::framework>(), Node::plain(std::string(name_of(target)), Place::in("--to")));
  Job job = resolve(spec);
  if (!own || !job.model) return job;
  if (const auto changes = changed_settings(*own, job); !changes.empty()) {
    warn(fmt::format("the defaults of {} replace those of {}: {}; state in the job what is to stay",
                     name_of(target), own->training.framework, listed(changes, "and")));
  }
  return job;
}

/// Nothing for a job that cannot be estimated, which may still be launched.
std::optional<Verdict> verdict_of(const Job& job) {
  try {
    return estimate(job).verdict;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void warn_of_memory(const Job& job) {
  const std::optional<Verdict> verdict = verdict_of(job);
  if (!verdict || verdict == Verdict::Fits) return;
  warn(fmt::format(
      "this job {}; see rankcast estimate, or let rankcast plan find a layout that fits",
      verdict == Verdict::Oom ? "is predicted to run out of memory" : "is tight, and may run out of memory"));
}

Status run(const Arguments& arguments) {
  const auto target = as_enum<Target>(arguments.required("to"));
  const Format own_format = target == Target::DeepSpeed ? Format::Json : Format::Table;
  if (arguments.format != Format::Table && arguments.format != own_format) {
    fail(Place::in("--format"), "what launches a job on {} has no {} form; leave out --format",
         name_of(target), name_of(arguments.format));
  }
  check_output(arguments, "output");
  const StatedJob stated = stated_job(arguments, arguments.operands);
  Job job = job_for(target, stated);
  // Only the simulator knows what a balanced split is.
  if (job.model && job.parallel.layers_per_stage.empty())
    job.parallel.layers_per_stage = estimate(job, {}).job.parallel.layers_per_stage;
  for (const std::string& warning : stated.warnings) warn(warning);
  for (const std::string& warning : job.warnings) warn(warning);
  const std::string text = launch_text(job, target);
  warn_of_memory(job);
  const Node* output = arguments.find("output");
  output != nullptr ? write_atomically(output->scalar(), text) : print(text);
  return Status::Done;
}

}  // namespace

std::string launch_text(const Job& job, Target target) {
  std::string text = export_job(job, target);
  if (const auto rest = left_to_script(job, target); !rest.empty()) {
    warn(fmt::format("this file for {} has no place for {}; set {} where the job is launched",
                     release_of(target), listed(rest, "and"), rest.size() == 1 ? "it" : "them"));
  }
  return text;
}

Command export_command() {
  return {.name = "export",
          .summary = "Write the flags or the file that launch a job",
          .operands = "[JOB...]",
          .examples = {"rankcast export job.yaml --to megatron -o train.sh",
                       "rankcast export job.yaml --to torchtitan --tp 2",
                       "rankcast export job.yaml --to deepspeed > ds_config.json"},
          .options = options,
          .run = run};
}

}  // namespace rankcast::cli
