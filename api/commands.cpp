// The library's calls. Each runs the command of its name, so the two cannot drift apart.
#include <rankcast/rankcast.h>

#include "api/arguments.h"
#include "base/document.h"
#include "base/memory_files.h"
#include "base/text.h"
#include "base/values.h"
#include "cli/embedding.h"
#include "cli/help.h"

namespace rankcast::inline v1 {
namespace {

constexpr std::string_view kPage = "<page>";

std::vector<std::string> operands_of(const std::vector<Input>& inputs, MemoryFiles& files) {
  std::vector<std::string> names;
  names.reserve(inputs.size());
  for (const Input& input : inputs) {
    if (MemoryFiles::find(input.name) != nullptr) {
      fail({}, "two inputs are called {}; give each text a name of its own", excerpt(input.name));
    }
    if (input.content) files[input.name] = *input.content;
    names.push_back(input.name);
  }
  return names;
}

void check_cancelled(const Request& request) {
  if (request.stop.stop_requested()) fail({}, "the call was cancelled");
}

Result run(std::string_view name, const Request& request) {
  check_cancelled(request);
  MemoryFiles files;
  std::string& page = files[kPage];
  Options options = request.options;
  if (request.html) options.emplace_back("html", kPage);
  const cli::Command& command = api::command_named(name);
  cli::Arguments arguments = api::arguments_of(command, options, operands_of(request.inputs, files));
  if (!arguments.has("format")) arguments.format = Format::Json;

  cli::Embedding console(request.stop);
  const cli::Status status = command.run(arguments);
  check_cancelled(request);
  if (status == cli::Status::BadInput) fail({}, "{}", joined(console.warnings, "; "));
  return {std::move(console.output), std::move(page), std::move(console.warnings),
          status == cli::Status::Done};
}

bool is_named(const Options::value_type& option, std::string_view name) {
  return same_word(option.first, name);
}

/// The figures are read from the JSON, which another format has to ask for apart.
Node estimate_document(const Request& request, const Result& result) {
  Request plain{request.inputs, request.options, false, request.stop};
  const auto changes_output = [](const auto& option) {
    return is_named(option, "format") || is_named(option, "dump");
  };
  const bool is_json = std::erase_if(plain.options, changes_output) == 0;
  return parse_document(is_json ? result.text : run("estimate", plain).text, {}, Syntax::Json);
}

EstimateResult run_estimate(const Request& request) {
  for (const auto& option : request.options) {
    if (is_named(option, "jsonl")) fail(Place::in("--jsonl"), "a call estimates one job; make one for each");
  }
  EstimateResult result{run("estimate", request)};
  const Node document = estimate_document(request, result);
  Fields fields(document);
  result.fits = as_bool(fields.required("fits"));
  result.step_time_s = as_number(fields.required("step_time_s"));
  result.mfu = parse_number(as_text(fields.required("mfu"))).value_or(0);
  result.peak_device_bytes = as_integer(fields.required("peak_device_bytes"));
  return result;
}

}  // namespace

std::string_view version() { return cli::version(); }

EstimateResult estimate(const Request& request) {
  return api::with_one_error([&] { return run_estimate(request); });
}

Result plan(const Request& request) {
  return api::with_one_error([&] { return run("plan", request); });
}

Result compare(const Request& request) {
  return api::with_one_error([&] { return run("compare", request); });
}

Result validate(const Request& request) {
  return api::with_one_error([&] { return run("validate", request); });
}

}  // namespace rankcast::inline v1
