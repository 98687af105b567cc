#include "cli/arguments/several_jobs.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/arguments/job.h"

namespace rankcast::cli {

std::vector<NamedJob> named_jobs(const Arguments& arguments, bool frees_defaults) {
  const std::vector<std::string>& paths = arguments.operands;
  if (paths.empty()) return {{"", job_document(arguments, std::nullopt, frees_defaults)}};
  std::vector<NamedJob> jobs;
  jobs.reserve(paths.size());
  for (const std::string& path : paths)
    jobs.push_back(
        {paths.size() > 1 ? display_name(path) : "", job_document(arguments, path, frees_defaults)});
  return jobs;
}

std::vector<Node> comma_separated(const Node& typed) {
  std::vector<std::string> words(1);
  int depth = 0;
  for (const char c : typed.scalar()) {
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') --depth;
    c == ',' && depth == 0 ? words.emplace_back() : words.back() += c;
  }
  std::vector<Node> values;
  for (const std::string& word : words) {
    if (trim(word).empty())
      fail(typed.place(), "'{}' has an empty value; write a list such as 1,2,4", excerpt(typed.scalar()));
    values.push_back(Node::plain(std::string(trim(word)), typed.place()));
  }
  return values;
}

Variation variation_of(const std::string& key, const Node& typed) {
  Variation variation{key};
  for (const Node& value : comma_separated(typed)) variation.values.push_back(typed_value(key, value));
  return variation;
}

}  // namespace rankcast::cli
