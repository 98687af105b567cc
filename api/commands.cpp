// The library's calls. Each runs the command of its name, so the two cannot drift apart.
#include <rankcast/rankcast.h>

#include "api/arguments.h"
#include "base/memory_files.h"
#include "base/text.h"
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

struct Answer {
  Result result;
  std::optional<cli::Embedding::Figures> figures;
};

Answer run(std::string_view name, const Request& request) {
  check_cancelled(request);
  MemoryFiles files;
  std::string& page = files[kPage];
  Options options = request.options;
  if (request.html) options.emplace_back("html", kPage);
  const cli::Command& command = api::command_named(name);
  cli::Arguments arguments = api::arguments_of(command, options, operands_of(request.inputs, files));
  arguments.refuse({"jsonl"}, "a call estimates one job; make one for each");
  if (!arguments.has("format")) arguments.format = Format::Json;

  cli::Embedding console(request.stop);
  const cli::Status status = command.run(arguments);
  check_cancelled(request);
  return {
      {std::move(console.output), std::move(page), std::move(console.warnings), status == cli::Status::Done},
      console.figures};
}

EstimateResult run_estimate(const Request& request) {
  auto [result, figures] = run("estimate", request);
  if (!figures) {  // the option dump makes no estimate
    Request plain = request;
    std::erase_if(plain.options, [](const auto& option) { return same_word(option.first, "dump"); });
    figures = run("estimate", plain).figures;
  }
  const auto [fits, step_time_s, mfu, peak_device_bytes] = figures.value_or(cli::Embedding::Figures());
  return {std::move(result), fits, step_time_s, mfu, peak_device_bytes};
}

}  // namespace

std::string_view version() { return cli::version(); }

EstimateResult estimate(const Request& request) {
  return api::with_one_error([&] { return run_estimate(request); });
}

Result plan(const Request& request) {
  return api::with_one_error([&] { return run("plan", request).result; });
}

Result compare(const Request& request) {
  return api::with_one_error([&] { return run("compare", request).result; });
}

Result validate(const Request& request) {
  return api::with_one_error([&] { return run("validate", request).result; });
}

}  // namespace rankcast::inline v1
