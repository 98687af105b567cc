// Finds a model in huggingface_hub's cache: models--OWNER--NAME/snapshots/COMMIT/config.json.
#include <cstdlib>

#include "base/environment.h"
#include "base/file.h"
#include "base/text.h"
#include "model/hugging_face/reader.h"

namespace rankcast {
namespace {

namespace fs = std::filesystem;

/// The first variable that is set decides, in huggingface_hub's order.
std::optional<fs::path> cache_folder() {
  constexpr auto kPlaces =
      std::to_array<std::pair<const char*, std::string_view>>({{"HF_HUB_CACHE", ""},
                                                               {"HUGGINGFACE_HUB_CACHE", ""},
                                                               {"HF_HOME", "hub"},
                                                               {"XDG_CACHE_HOME", "huggingface/hub"},
                                                               {"HOME", ".cache/huggingface/hub"}});
  for (const auto& [variable, below] : kPlaces) {
    const std::string_view root = environment(variable);
    if (root.starts_with("~/")) return fs::path(environment("HOME")) / root.substr(2) / below;
    if (!root.empty()) return fs::path(root) / below;
  }
  return std::nullopt;
}

/// The snapshot of the main branch, or else the one that was written last.
std::optional<fs::path> config_in(const fs::path& repository) {
  std::error_code error;
  if (const fs::path ref = repository / "refs/main"; fs::is_regular_file(ref, error)) {
    const fs::path commit = fs::path(trim(read_text(ref))).filename();
    fs::path config = repository / "snapshots" / commit / "config.json";
    if (fs::is_regular_file(config, error)) return config;
  }
  std::optional<fs::path> newest;
  for (const fs::directory_entry& snapshot : fs::directory_iterator(repository / "snapshots", error)) {
    const fs::path config = snapshot.path() / "config.json";
    if (!fs::is_regular_file(config, error)) continue;
    if (!newest || fs::last_write_time(config, error) > fs::last_write_time(*newest, error)) newest = config;
  }
  return newest;
}

}  // namespace

std::optional<fs::path> find_cached_config(std::string_view hub_name) {
  const std::optional<fs::path> cache = cache_folder();
  if (!cache) return std::nullopt;
  std::string wanted = "models";
  for (const std::string_view part : split(hub_name, '/')) wanted.append("--").append(lower(part));

  // The hub ignores letter case, and the cache keeps whichever was typed.
  std::error_code error;
  for (const fs::directory_entry& repository : fs::directory_iterator(*cache, error)) {
    if (lower(repository.path().filename().string()) != wanted) continue;
    if (auto config = config_in(repository.path())) return config;
  }
  return std::nullopt;
}

}  // namespace rankcast
