// Reads each operand as a job of its own, and lists of values.
#include "cli/arguments/several_jobs.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/arguments/job.h"
#include "cli/console.h"
#include "job/launch/file.h"

namespace rankcast::cli {
namespace {

bool is_part_of_a_job(const std::string& path) {
  using enum LaunchFile::Kind;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  const LaunchFile::Kind kind = read_launch_file(path).kind;
  return kind == DeepSpeed || kind == Accelerate || kind == Cluster || kind == ChunkIndex || kind == Model;
}

/// estimate merges its operands, so people expect the same here of a script and its DeepSpeed JSON.
JobDocument one_of_several(const Arguments& arguments, const std::string& path, bool frees_defaults) {
  try {
    return job_document(arguments, path, frees_defaults);
  } catch (const InputError&) {
    if (is_part_of_a_job(path))
      warn("here each file is a job of its own; to merge one into the others, name it with --with");
    throw;
  }
}

}  // namespace

std::vector<NamedJob> named_jobs(const Arguments& arguments, bool frees_defaults) {
  const std::vector<std::string>& paths = arguments.operands;
  if (paths.empty()) return {{"", job_document(arguments, std::nullopt, frees_defaults)}};
  if (paths.size() == 1) return {{"", job_document(arguments, paths.front(), frees_defaults)}};
  std::vector<NamedJob> jobs;
  jobs.reserve(paths.size());
  for (const std::string& path : paths)
    jobs.push_back({display_name(path), one_of_several(arguments, path, frees_defaults)});
  return jobs;
}

std::vector<Node> comma_separated(const Node& typed) {
  std::vector<std::string> words(1);
  int depth = 0;
  for (const char c : typed.scalar()) {
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') --depth;
    if (c == ',' && depth == 0) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::vector<Node> values;
  for (const std::string& word : words) {
    if (trim(word).empty())
      fail(typed.place(), "'{}' has an empty value; write a list such as 1,2,4", excerpt(typed.scalar()));
    if (word.size() == 3 && word.front() == '0' && parse_integer(word) && word[1] != '.') {
      fail(typed.place(), "a comma parts the values of '{}'; write numbers without one, such as 1024",
           excerpt(typed.scalar()));
    }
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
