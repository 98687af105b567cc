// Checks where an option would write.
#include "cli/arguments/outputs.h"

#include <filesystem>

#include "base/text.h"

namespace rankcast::cli {

Option html_option() {
  return {"html", Option::Kind::Value, "FILE", "Also write a self-contained page with charts"};
}

void check_output(const Arguments& arguments, std::string_view option) {
  const Node* output = arguments.find(option);
  if (output == nullptr || writes_to_stdout(arguments, option)) return;
  const std::filesystem::path path = output->scalar();
  std::error_code ignored;
  if (path.has_parent_path() && !std::filesystem::is_directory(path.parent_path(), ignored)) {
    fail(output->place(), "cannot write {}, as there is no such folder; make it, or name another",
         excerpt(output->scalar()));
  }
  std::vector<std::string> inputs = arguments.operands;
  for (const std::string_view name : {"model", "program", "cluster", "job", "calibration", "profile"}) {
    if (const Node* input = arguments.find(name)) inputs.push_back(input->scalar());
  }
  for (const std::string& input : inputs) {
    if (!std::filesystem::equivalent(input, path, ignored)) continue;
    fail(output->place(), "{} is an input, and would be lost; name another file", excerpt(output->scalar()));
  }
}

bool writes_to_stdout(const Arguments& arguments, std::string_view option) {
  const Node* output = arguments.find(option);
  return output != nullptr && output->scalar() == "-";
}

}  // namespace rankcast::cli
