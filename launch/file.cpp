// Tells the kinds of launch files apart.
#include "launch/file.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/document.h"
#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cluster/files/formats.h"
#include "launch/megatron/dump.h"
#include "launch/printed.h"
#include "launch/shell/text.h"
#include "launch/sources.h"
#include "model/hugging_face/reader.h"

namespace rankcast {
namespace {

using Kind = LaunchFile::Kind;

constexpr Bytes kHeadOfLog = 32 * kMiB;

bool has_any(const Node& map, std::string_view keys) {
  return std::ranges::any_of(split(keys, ' '),
                             [&](std::string_view key) { return map.find_path(key) != nullptr; });
}

Kind kind_of_document(const Node& map, const launch::Tool* tool) {
  const auto is_under_flag = [](const Node& value) { return value.key().starts_with("--"); };
  if (has_any(map, "MODEL_ARGS") || std::ranges::any_of(map.children(), is_under_flag))
    return Kind::MegatronYaml;
  // Some tools have sections called like a job's. But a job with a stray key of the Trainer is still a job.
  if (tool != nullptr && (tool->settings == nullptr || tool->marks <= launch::Marks::Wrapper))
    return Kind::Recipe;
  if (has_any(map, "training parallel cluster program")) return Kind::Job;
  if (tool != nullptr) return Kind::Recipe;
  if (is_hugging_face_config(map)) return Kind::Model;
  return !has_any(map, "model") && has_any(map, "gpu machines network intra_node") ? Kind::Cluster
                                                                                   : Kind::Job;
}

/// The first line that is neither blank nor a comment. A #! line counts.
std::string_view first_line(std::string_view text) {
  for (const auto [row, number] : NumberedLines(text)) {
    const std::string_view line = trim(row);
    if (!line.empty() && (!line.starts_with('#') || line.starts_with("#!/"))) return line;
  }
  return {};
}

bool opens_toml(std::string_view line) {
  const bool is_table = line.size() > 2 && line.front() == '[' && shell::is_name_letter(line[1]);
  // A log's lines may open with "[rank0]" too, but go on after it.
  const std::string_view header = trim(line.substr(0, line.find('#')));
  return is_table && header.ends_with(']') && header.find_first_of(" :,") == std::string_view::npos;
}

/// A script opens with #!, an assignment, a flag, or a command with arguments. Anything else is left to the
/// loader of documents, which says best what is wrong with it.
bool opens_script(std::string_view line) {
  if (line.empty() || line.starts_with("---") || line.starts_with("//") || line.starts_with("/*") ||
      line.starts_with("- "))
    return false;
  if (std::string_view("{[\"'%").find(line.front()) != std::string_view::npos) return false;
  const std::size_t end = std::min(line.find_first_of(" \t="), line.size());
  const bool is_key = line.substr(0, end).ends_with(':') || trim(line.substr(end)).starts_with(':');
  return !is_key && (end < line.size() || line.starts_with("#!") || line.starts_with("--"));
}

/// Megatron's own files repeat flags, of which the last counts, as on a command line. YAML forbids that, so
/// the earlier ones become comments.
std::string without_repeated_flags(std::string text) {
  std::map<std::string, std::size_t, std::less<>> starts;
  for (const auto [line, number] : NumberedLines(text)) {
    const std::string_view flag = trim(line.substr(0, line.find(':')));
    if (!flag.starts_with("--") || flag.starts_with("---")) continue;
    const std::size_t start = flag.data() - text.data();
    if (const auto [old, is_new] = starts.emplace(flag, start); !is_new)
      text[std::exchange(old->second, start)] = '#';
  }
  return text;
}

bool is_chunk_index(std::string_view text) {
  return first_line(text).starts_with('{') && text.find(R"("chunks")") != std::string_view::npos &&
         text.find(R"("chunk_)") != std::string_view::npos;
}

/// Only a log or an index may be larger than a text file.
std::string read_head(const Path& path) {
  if (path.status().size <= kLargestTextFile) return read_bytes(path);
  const std::string head = read_start(path, kHeadOfLog);
  return launch::has_argument_dump(head) || launch::has_printed_config(head) || is_chunk_index(head)
             ? head
             : read_bytes(path);
}

}  // namespace

bool LaunchFile::is_only_a_part() const {
  if (kind != Kind::Recipe) return kind == Kind::Model || kind == Kind::Cluster || kind == Kind::ChunkIndex;
  return recipe.tool->settings == &launch::Sources::deepspeed ||
         recipe.tool->settings == &launch::Sources::launcher;
}

LaunchFile launch_file(std::string text, const Place& origin, const Path& folder) {
  strip_escape_codes(text);  // of a log, or of a command that was copied from one
  LaunchFile file{.place = origin, .folder = folder, .text = std::move(text)};
  const std::string_view first = first_line(file.text);
  if (first.empty() && file.text.find("#SBATCH") == std::string::npos)
    fail(origin, "the file is empty, or holds only comments; give a job or a launch file");
  const std::string extension = lower(std::filesystem::path(origin.text()).extension().string());
  const auto holds = [&](std::string_view part) { return file.text.find(part) != std::string::npos; };
  if (launch::has_argument_dump(file.text)) {
    file.kind = Kind::MegatronLog;
  } else if (std::optional<Node> printed =
                 first.starts_with("#!") ? std::nullopt : launch::read_printed_config(file.text, origin)) {
    file.document = *std::move(printed);
    file.text.clear();  // of which the limit for settings is not meant
    file.recipe = launch::tool_of_document(file.document);
    file.kind = kind_of_document(file.document, file.recipe.tool);
  } else if (is_chunk_index(file.text)) {
    file.kind = Kind::ChunkIndex;
  } else if (is_slurm_topology(file.text) || (holds("GPU0") && is_nvidia_smi_topology(file.text))) {
    file.kind = Kind::Cluster;
  } else if (extension == ".log" || extension == ".out" || extension == ".err") {
    fail(origin,
         "this log holds no list of arguments and no whole configuration, so it tells no job; give a job or "
         "a launch file, "
         "or follow the run with rankcast watch");
  } else if (opens_toml(first) || (extension == ".toml" && !first.starts_with("#!"))) {
    file.document = parse_document(file.text, origin, Syntax::Toml);
    file.recipe = launch::tool_of_toml(file.document);
    file.kind = file.recipe.tool != nullptr ? Kind::Recipe : Kind::Job;
  } else if (first.empty() || opens_script(first)) {
    file.kind = Kind::Script;
  } else {
    if (holds("MODEL_ARGS:")) file.text = without_repeated_flags(std::move(file.text));
    file.document = parse_document(file.text, origin, syntax_of(origin.text()));
    // A saved result holds the job that it is for.
    if (has_any(file.document, "job.training job.cluster"))
      file.document = called("", *file.document.find("job"));
    file.recipe = launch::tool_of_document(file.document);
    file.kind = kind_of_document(file.document, file.recipe.tool);
  }
  return file;
}

LaunchFile read_launch_file(const Path& path) {
  std::string bytes = read_head(path);
  // A log that several ranks wrote at once has characters cut in two, and runs of NUL bytes.
  if (launch::has_argument_dump(bytes) || launch::has_printed_config(bytes)) {
    std::erase(bytes, '\0');
    bytes = repaired_utf8(bytes);
  }
  const std::string name = display_name(path.name);
  return launch_file(decode_text(std::move(bytes), name), Place::in(name), path.folder());
}

}  // namespace rankcast
