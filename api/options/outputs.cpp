// Checks where the options would write.
#include "api/options/outputs.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text.h"

namespace rankcast::api {
namespace {

namespace fs = std::filesystem;

constexpr auto kOutputs = std::to_array<std::string_view>({"output", "html", "trace", "junit", "save-run"});
/// The options that may name a file to read. They and the operands are checked before any work is done.
constexpr auto kInputs =
    std::to_array<std::string_view>({"job", "with", "jsonl", "model", "model-base", "program", "cluster",
                                     "cluster-base", "framework", "schedule", "calibration", "profile"});

std::vector<Node> values_of(const Arguments& arguments, std::span<const std::string_view> options) {
  std::vector<Node> values;
  for (const std::string_view option : options)
    std::ranges::move(arguments.all(option), std::back_inserter(values));
  return values;
}

/// Neither need exist yet. Any number of outputs may go to a device such as /dev/null.
bool collide(const Node& a, const Node& b) {
  if (is_stdout(a) || is_stdout(b)) return is_stdout(a) && is_stdout(b);
  std::error_code ignored;
  const auto resolved = [&](const Node& path) {
    return fs::weakly_canonical(fs::absolute(path.scalar(), ignored), ignored);
  };
  return !fs::is_character_file(a.scalar(), ignored) && resolved(a) == resolved(b);
}

void check_path(const Node& output) {
  const fs::path path = output.scalar();
  const std::string name = excerpt(output.scalar());
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) fail(output.place(), "{} is a folder; name a file in it", name);
  if (path.has_parent_path() && !fs::is_directory(path.parent_path(), ignored))
    fail(output.place(), "cannot write {}, as there is no such folder; make it, or name another", name);
}

}  // namespace

Option html_option() {
  return {"html", Option::Kind::Value, "FILE", "Also write a self-contained page with charts"};
}

bool is_stdout(const Node& path) { return path.scalar() == "-" || path.scalar() == "/dev/stdout"; }

void check_outputs(const Arguments& arguments, CommandFiles& files) {
  for (const std::string& operand : arguments.operands) files.protect(operand);
  for (const Node& input : values_of(arguments, kInputs)) files.protect(input.scalar());
  const std::vector<Node> outputs = values_of(arguments, kOutputs);
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    const auto same =
        std::find_if(outputs.begin(), output, [&](const Node& o) { return collide(o, *output); });
    if (same != output)
      fail(output->place(), "{} writes to the same file; name another", same->place().text());
    if (is_stdout(*output)) {
      arguments.refuse_beside(output->place().text() + " -", "takes standard output", {"export", "annotate"});
    } else {
      check_path(*output);
      files.check_output(*output);
    }
  }
}

bool prints_report(const Arguments& arguments) {
  return !arguments.has_any({"dump", "export", "annotate"}) &&
         std::ranges::none_of(values_of(arguments, kOutputs), is_stdout);
}

}  // namespace rankcast::api
