// Names on the Hugging Face hub, and the settings and the cache that huggingface_hub keeps.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/units.h"

namespace rankcast {

/// OWNER/NAME, or OWNER/NAME@REVISION.
struct HubModel {
  std::string repository;
  std::string revision = "main";  // a branch, a tag or a commit
};

/// Nothing for text that the hub would not take as a name.
std::optional<HubModel> parse_hub_name(std::string_view name);

/// How the user's environment says that the hub is to be asked.
struct HubSettings {
  std::string endpoint;
  std::string token;            // empty where the user has none
  Seconds time_limit;           // for a whole download, redirects included
  std::string_view offline_by;  // the variable that forbids asking, if one does
};

HubSettings hub_settings();

/// The config.json of a hub name in the local cache, at the revision that the name asks for.
std::optional<std::filesystem::path> find_cached_config(std::string_view hub_name);
/// The one that was written last, of any revision.
std::optional<std::filesystem::path> find_latest_cached_config(std::string_view hub_name);

/// Stores a config.json where huggingface_hub will find it too, by the commit and the ETag that the hub gave.
/// Returns whether it could.
bool cache_config(const HubModel& model, std::string_view commit, std::string_view etag,
                  std::string_view text);

}  // namespace rankcast
