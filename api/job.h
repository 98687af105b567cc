// A job as a request states it: files of any kind, and keys that overrule them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/context.h"
#include "launch/export.h"
#include "launch/import.h"
#include "plan/compare.h"

namespace rankcast::api {

struct JobRequest {
  std::vector<std::string> files;   // job files or launch files, or "-"; none where the overrides say it all
  std::vector<std::string> with;    // launch files that are merged into each job
  std::vector<Override> overrides;  // in the order in which `override_key` is to take them
  shell::Environment environment;   // the variables that launch scripts take from their surroundings
  std::vector<std::string> ignore;  // methods and settings to go on without, though they bear on the verdict
  bool frees_defaults = false;      // for a search: a layout key that no launch file states is left out
};

/// All files as one job, whether or not they leave keys open. The context gets the warnings too.
ImportedJob import_files(const JobRequest& request, const Context& context);

struct StatedJob {
  JobDocument job;
  std::vector<std::string> warnings;  // of its launch files, such as of settings that are not modelled
  std::vector<std::string> waived;    // the names that `JobRequest::ignore` took
};

/// All files as one job, which must leave no key open.
StatedJob read_stated(const JobRequest& request, const Context& context);
/// Only its document. The context gets the warnings.
JobDocument stated_job(const JobRequest& request, const Context& context);

struct StatedJobs {
  std::vector<NamedJob> jobs;
  std::vector<std::string> warnings;  // as above, of all of them
  std::vector<std::string> waived;
};

/// A job for each file, or one from the overrides alone. The context gets the warnings too.
StatedJobs read_each(const JobRequest& request, const Context& context);

/// The job of a training log: that of the request's file, the one in the log's own list of arguments, or that
/// of the overrides alone. Nothing where the request says nothing of a job.
std::optional<Job> job_of_log(JobRequest request, const std::string& log, const Context& context);

/// The text that launches a job. It warns of the settings that the text has no place for.
std::string launch_text(const Job& job, Target target, const Context& context);
/// The same for the job that a request states.
std::string launch_text(const JobRequest& request, Target target, const Context& context);

}  // namespace rankcast::api
