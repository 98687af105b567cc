// Reads a request's files, and lays its overrides over them.
#include "api/job.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "job/keys.h"
#include "job/loader.h"
#include "launch/launchable.h"
#include "model/transformer_reader.h"
#include "runs/shards/chunk_index.h"

namespace rankcast::api {
namespace {

/// For an operand that is no file, as its flag was forgotten.
void refuse_if_no_path(const std::string& word) {
  const auto refuse = [&](std::string_view flag) {
    fail({}, "there is no file {0}; did you mean {1} {0}?", excerpt(word), flag);
  };
  if (std::ranges::count(model_presets(), lower(word)) > 0) refuse("--model");
  const std::size_t equals = word.find('=');
  if (equals != std::string::npos && find_key(word.substr(0, equals)) != nullptr) refuse("--set");
}

std::vector<LaunchFile> read_files(const JobRequest& request, const Path& folder) {
  std::vector<LaunchFile> files;
  for (const std::string& name : request.files) {
    if (name != "-" && !(folder / name).exists()) refuse_if_no_path(name);
    files.push_back(read_launch_file(folder / name));
  }
  for (const std::string& name : request.with) files.push_back(read_launch_file(folder / name));
  return files;
}

/// Takes litdata's indexes out of `files`. Several are one pass over all of them.
Node take_tokens(std::vector<LaunchFile>& files, std::vector<std::string>& warnings) {
  std::int64_t total = 0;
  Place place;
  for (const LaunchFile& file : files) {
    if (file.kind != LaunchFile::Kind::ChunkIndex) continue;
    const Path path = file.folder.with_name(file.place.text());
    const ChunkIndex index =
        path.is_regular_file() ? read_chunk_index(path) : parse_chunk_index(file.text, file.place);
    if (!index.tokens())
      warnings.push_back(file.place.text() + ": its chunks have no dim, so it gives no count of tokens");
    total += index.tokens().value_or(0);
    place = file.place;
  }
  std::erase_if(files, [](const LaunchFile& file) { return file.kind == LaunchFile::Kind::ChunkIndex; });
  return total > 0 ? Node::plain(std::to_string(total), place) : Node();
}

ImportedJob imported_from(std::vector<LaunchFile> files, const JobRequest& request, const Path& folder) {
  std::vector<std::string> warnings;
  const Node tokens = take_tokens(files, warnings);
  const auto complete = [&](Node& job) {
    const Node* length = nullptr;
    for (const std::string_view key : {"training.steps", "training.tokens", "training.samples"}) {
      if (length == nullptr) length = job.find_path(key);
    }
    if (!tokens.is_null() && length != nullptr) {
      warnings.push_back(
          fmt::format("{}: one pass over the data is {} tokens, but {} at {} sets the length of the run",
                      tokens.place().text(), tokens.scalar(), length->key(), length->place().text()));
    } else if (!tokens.is_null()) {
      job.set_path("training.tokens", tokens);
    }
    for (const Override& change : request.overrides) override_key(job, change.key, change.value);
  };
  ImportedJob imported = import_job(files, {request.environment, complete, request.frees_defaults,
                                            request.ignore, folder.working_folder()});
  std::ranges::move(warnings, std::back_inserter(imported.warnings));
  return imported;
}

bool lists_arguments(const Path& log) {
  try {  // a pipe can be read only once
    return log.is_regular_file() && read_launch_file(log).kind == LaunchFile::Kind::MegatronLog;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

ImportedJob import_files(const JobRequest& request, const Context& context) {
  ImportedJob imported = imported_from(read_files(request, context.folder), request, context.folder);
  context.warn_of(imported.warnings);
  return imported;
}

StatedJob read_stated(const JobRequest& request, const Context& context) {
  std::vector<LaunchFile> files = read_files(request, context.folder);
  if (files.empty() && request.overrides.empty()) {
    fail({}, "no job is given; name a job file, or state one in flags: {}",
         "--model llama-3-8b --gpu h100 --gpus 8 --seq-len 8192");
  }
  if (files.size() > 1 || (!files.empty() && files.front().kind != LaunchFile::Kind::Job)) {
    ImportedJob imported = imported_from(std::move(files), request, context.folder);
    if (!imported.open.empty()) context.warn_of(imported.warnings);  // one may tell why a key is open
    require_complete(imported);
    for (const std::string& setting : imported.ignored)
      imported.warnings.push_back(setting + " is not modelled");
    return {{std::move(imported.job), context.folder.working_folder()},
            std::move(imported.warnings),
            std::move(imported.waived)};
  }
  JobDocument job{Node::map(), context.folder};
  if (!files.empty()) job = {std::move(files.front().document), files.front().folder};
  StatedJob stated{changed(std::move(job), request.overrides)};
  if (!request.environment.empty())
    stated.warnings.emplace_back("--env has no effect, as no launch script is given");
  for (const std::string& name : request.ignore) stated.warnings.push_back(ignores_nothing(name));
  return stated;
}

JobDocument stated_job(const JobRequest& request, const Context& context) {
  StatedJob stated = read_stated(request, context);
  context.warn_of(stated.warnings);
  return std::move(stated.job);
}

StatedJobs read_each(const JobRequest& request, const Context& context) {
  StatedJobs all;
  const auto add = [&](std::string name, StatedJob stated) {
    context.warn_of(stated.warnings);
    all.jobs.push_back({std::move(name), std::move(stated.job)});
    all.warnings.insert(all.warnings.end(), stated.warnings.begin(), stated.warnings.end());
    for (const std::string& setting : stated.waived) {
      if (std::ranges::count(all.waived, setting) == 0) all.waived.push_back(setting);
    }
  };
  const auto is_only_a_part = [&](const std::string& name) {
    const Path path = context.folder / name;
    return path.is_regular_file() && read_launch_file(path).is_only_a_part();
  };
  if (request.files.empty()) add("", read_stated(request, context));
  const bool are_several = request.files.size() > 1;
  for (JobRequest single = request; const std::string& name : request.files) {
    single.files = {name};
    try {
      add(are_several ? display_name(name) : "", read_stated(single, context));
    } catch (const InputError&) {
      // estimate merges its files, so people expect the same here of a script and its DeepSpeed JSON.
      if (are_several && std::ranges::any_of(request.files, is_only_a_part))
        context.warn("here each file is a job of its own; to merge one into the others, name it with --with");
      throw;
    }
  }
  return all;
}

std::optional<Job> job_of_log(JobRequest request, const std::string& log, const Context& context) {
  if (request.files.empty() && request.with.empty() && request.overrides.empty()) return std::nullopt;
  if (request.files.empty() && lists_arguments(context.folder / log)) request.files = {log};
  const auto names_model = [](const Override& change) {
    return change.key.starts_with("model") || change.key.starts_with("program");
  };
  if (request.files.empty() && request.with.empty() && std::ranges::none_of(request.overrides, names_model)) {
    fail(Place::in(display_name(log)),
         "{}; add --job with a job file or a launch script, or state the job in flags: --model, --gpus, "
         "--seq-len and so on",
         log == "-" || (context.folder / log).exists() ? "this log does not tell which job it is of"
                                                       : "there is no such file to tell the job");
  }
  const JobDocument job = stated_job(request, context);
  return load_job(job.document, job.folder);
}

std::string launch_text(const Job& job, Target target, const Context& context) {
  std::string text = export_job(job, target);
  context.warn_of(export_warnings(job, target));
  return text;
}

std::string launch_text(const JobRequest& request, Target target, const Context& context) {
  const StatedJob stated = read_stated(request, context);
  const Job job = launchable_job(stated.job, target);
  context.warn_of(stated.warnings);
  context.warn_of(job.warnings);
  return with_waived_noted(launch_text(job, target, context), stated.waived);
}

}  // namespace rankcast::api
