// The layout is that of file_download.py in huggingface_hub 1.32. Below models--OWNER--NAME, refs/REVISION
// holds a commit, and snapshots/COMMIT/config.json is a link to blobs/ETAG.
#include "model/hugging_face/hub.h"

#include <algorithm>
#include <system_error>
#include <vector>

#include "base/ascii.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace rankcast {
namespace {

namespace fs = std::filesystem;

/// As validate_repo_id has it. Such a word is also safe as a part of a path and of an address.
bool is_hub_word(std::string_view word) {
  constexpr std::size_t kLongest = 96;
  const auto is_letter = [](char c) { return is_alphanumeric(c) || c == '_'; };
  return !word.empty() && word.size() <= kLongest && is_letter(word.front()) && is_letter(word.back()) &&
         std::ranges::all_of(word, [&](char c) { return is_letter(c) || c == '-' || c == '.'; }) &&
         word.find("..") == std::string_view::npos;
}

/// A variable's value as a path, where "~/" is the home folder.
std::optional<fs::path> path_in_variable(const char* variable) {
  const std::string_view value = environment(variable);
  if (value.starts_with("~/")) return fs::path(environment("HOME")) / value.substr(2);
  return value.empty() ? std::nullopt : std::optional(fs::path(value));
}

std::optional<fs::path> hugging_face_home() {
  if (auto home = path_in_variable("HF_HOME")) return home;
  if (const auto caches = path_in_variable("XDG_CACHE_HOME")) return *caches / "huggingface";
  const std::optional<fs::path> home = path_in_variable("HOME");
  return home ? std::optional(*home / ".cache/huggingface") : std::nullopt;
}

bool is_switched_on(const char* variable) { return is_among(environment(variable), "1|on|yes|true"); }

/// As utils/_auth.py finds it.
std::string hub_token() {
  if (is_switched_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return {};
  std::string token(environment("HF_TOKEN"));
  if (token.empty()) token = environment("HUGGING_FACE_HUB_TOKEN");
  std::optional<fs::path> file = path_in_variable("HF_TOKEN_PATH");
  if (const auto home = hugging_face_home(); home && !file) file = *home / "token";
  if (std::error_code ignored; token.empty() && file && fs::is_regular_file(*file, ignored)) {
    try {
      token = read_text(*file);
    } catch (const InputError&) {  // in a shared HF_HOME it is another user's, and public models need none
      return {};
    }
  }
  std::erase_if(token, [](char c) { return c == '\r' || c == '\n'; });
  return std::string(trim(token));
}

std::optional<fs::path> cache_folder() {
  for (const char* variable : {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}) {
    if (auto folder = path_in_variable(variable)) return folder;
  }
  const std::optional<fs::path> home = hugging_face_home();
  return home ? std::optional(*home / "hub") : std::nullopt;
}

std::string cache_name(const HubModel& model) {
  std::string name = "models";
  for (const std::string_view part : split(model.repository, '/')) name.append("--").append(part);
  return name;
}

/// The hub ignores letter case, and the cache keeps whichever was typed.
std::vector<fs::path> cached_repositories(const HubModel& model) {
  std::vector<fs::path> found;
  const std::optional<fs::path> cache = cache_folder();
  if (!cache) return found;
  const std::string wanted = lower(cache_name(model));
  std::error_code error;
  for (const fs::directory_entry& repository : fs::directory_iterator(*cache, error)) {
    if (lower(repository.path().filename().string()) == wanted) found.push_back(repository.path());
  }
  return found;
}

}  // namespace

std::optional<HubModel> parse_hub_name(std::string_view name) {
  const std::size_t at = name.find('@');
  HubModel model{std::string(name.substr(0, at))};
  if (at != std::string_view::npos) model.revision = name.substr(at + 1);
  const std::vector<std::string_view> parts = split(model.repository, '/');
  const bool is_valid = !parts.empty() && parts.size() <= 2 && std::ranges::all_of(parts, is_hub_word) &&
                        model.repository.find("--") == std::string::npos && !model.revision.empty() &&
                        std::ranges::all_of(split(model.revision, '/'), is_hub_word);
  return is_valid ? std::optional(model) : std::nullopt;
}

/// The variables and their defaults are those of constants.py.
HubSettings hub_settings() {
  constexpr std::int64_t kUsualSeconds = 10;
  constexpr std::int64_t kMostSeconds = 3600;
  for (const char* variable : {"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}) {
    if (is_switched_on(variable)) return {.offline_by = variable};
  }
  std::string endpoint(trim(environment("HF_ENDPOINT")));
  while (endpoint.ends_with('/')) endpoint.pop_back();
  const std::int64_t seconds = parse_integer(environment("HF_HUB_DOWNLOAD_TIMEOUT")).value_or(0);
  return {.endpoint = endpoint.empty() ? "https://huggingface.co" : endpoint,
          .token = hub_token(),
          .time_limit = {real(seconds > 0 ? std::min(seconds, kMostSeconds) : kUsualSeconds)}};
}

std::optional<fs::path> find_cached_config(std::string_view hub_name) {
  const std::optional<HubModel> model = parse_hub_name(hub_name);
  if (!model) return std::nullopt;
  std::error_code error;
  for (const fs::path& repository : cached_repositories(*model)) {
    const fs::path ref = repository / "refs" / model->revision;
    const fs::path commit = fs::is_regular_file(ref, error) ? fs::path(trim(read_text(ref))).filename()
                                                            : fs::path(model->revision);
    fs::path config = repository / "snapshots" / commit / "config.json";
    if (fs::is_regular_file(config, error)) return config;
  }
  return std::nullopt;
}

std::optional<fs::path> find_latest_cached_config(std::string_view hub_name) {
  const std::optional<HubModel> model = parse_hub_name(hub_name);
  if (!model) return std::nullopt;
  std::optional<fs::path> newest;
  std::error_code error;
  for (const fs::path& repository : cached_repositories(*model)) {
    for (const fs::directory_entry& snapshot : fs::directory_iterator(repository / "snapshots", error)) {
      const fs::path config = snapshot.path() / "config.json";
      if (!fs::is_regular_file(config, error)) continue;
      if (!newest || fs::last_write_time(config, error) > fs::last_write_time(*newest, error))
        newest = config;
    }
  }
  return newest;
}

bool cache_config(const HubModel& model, std::string_view commit, std::string_view etag,
                  std::string_view text) {
  const std::optional<fs::path> cache = cache_folder();
  if (!cache || !is_hub_word(commit) || !is_hub_word(etag)) return false;
  const fs::path repository = *cache / cache_name(model);
  const fs::path blob = repository / "blobs" / etag;
  const fs::path config = repository / "snapshots" / commit / "config.json";
  const fs::path ref = repository / "refs" / model.revision;
  std::error_code error;
  for (const fs::path& file : {blob, config, ref}) fs::create_directories(file.parent_path(), error);
  try {
    if (!fs::exists(blob, error)) write_atomically(blob, text);
    fs::create_symlink(fs::path("../../blobs") / etag, config, error);
    if (!fs::exists(config, error)) write_atomically(config, text);  // on a file system without links
    if (model.revision != commit) write_atomically(ref, commit);
  } catch (const InputError&) {
    return false;
  }
  return true;
}

}  // namespace rankcast
