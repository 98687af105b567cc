// Downloads a model's config.json, with the addresses and headers of huggingface_hub 1.32's file_download.py.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "api/command_files.h"
#include "api/version.h"
#include "base/document.h"
#include "base/file.h"
#include "base/text.h"
#include "model/hugging_face/hub.h"
#include "runs/http.h"

namespace rankcast::api {
namespace {

/// The scheme, host and port of an address, in lower case.
std::string origin_of(std::string_view url) {
  const std::size_t scheme = url.find("://");
  return lower(url.substr(0, url.find('/', scheme == std::string_view::npos ? 0 : scheme + 3)));
}

/// The last answer, and what the first that told them said of the file's commit and ETag.
struct Resolved {
  HttpAnswer answer;
  std::string commit;
  std::string etag;
};

/// Only requests to the endpoint's own origin carry the token.
Resolved resolve_config(const HubModel& model, const HubSettings& hub) {
  constexpr int kMostRedirects = 10;
  std::string revision = model.revision;
  replace_all(revision, "/", "%2F");
  std::string url = fmt::format("{}/{}/resolve/{}/config.json", hub.endpoint, model.repository, revision);
  const auto start = std::chrono::steady_clock::now();
  Resolved result;
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    HttpRequest request{.url = url,
                        .headers = {fmt::format("User-Agent: rankcast/{}", kVersion)},
                        .time_limit = std::max(hub.time_limit - Seconds{spent.count()}, Seconds{0.1})};
    if (!hub.token.empty() && origin_of(url) == origin_of(hub.endpoint))
      request.headers.push_back("Authorization: Bearer " + hub.token);
    result.answer = send_request(request);
    if (result.commit.empty()) result.commit = result.answer.header("x-repo-commit");
    if (result.etag.empty()) result.etag = result.answer.header("x-linked-etag");
    if (result.answer.status / 100 != 3 || result.answer.location.empty()) {
      if (result.etag.empty()) result.etag = result.answer.header("etag");
      if (result.etag.starts_with("W/")) result.etag.erase(0, 2);
      std::erase(result.etag, '"');
      return result;
    }
    url = result.answer.location;
  }
  return {.answer = {.problem = "it redirects without end"}};
}

/// Why the hub gave no file. Nothing that the server wrote is repeated, as it could echo the token.
std::string refusal_of(const HttpAnswer& answer, bool has_token) {
  if (!answer.problem.empty()) return "the hub was not reached: " + answer.problem;
  const std::string code = answer.header("x-error-code");
  if (code == "RevisionNotFound") return "the hub has the model, but not that revision";
  if (code == "EntryNotFound") return "its repository on the hub holds no config.json";
  if (code == "GatedRepo") {
    return has_token ? "it is gated, and your token has no access: accept its terms on its page on the hub"
                     : "it is gated: accept its terms on its page on the hub, and set HF_TOKEN";
  }
  if (answer.header("x-error-message") == "Invalid credentials in Authorization header")
    return "the hub rejects your token: renew HF_TOKEN, or log in again";
  if (code == "RepoNotFound" || answer.status == 401 || answer.status == 404) {
    return has_token ? "the hub has no such model that your token may read"
                     : "the hub has no such public model (for a private one, set HF_TOKEN)";
  }
  return fmt::format("the hub answered with HTTP status {}", answer.status);
}

bool is_json_map(const std::string& text) {
  try {
    return parse_document(decode_text(text, "config.json"), {}, Syntax::Json).is_map();
  } catch (const InputError&) {
    return false;
  }
}

Download download_from_hub(std::string_view hub_name, const CommandFiles::Announce& announce) {
  const std::optional<HubModel> model = parse_hub_name(hub_name);
  if (!model) return {};
  const HubSettings hub = hub_settings();
  if (!hub.offline_by.empty()) return {.problem = fmt::format("{} forbids asking the hub", hub.offline_by)};
  if (announce)
    announce(fmt::format("downloading the config.json of {} from the Hugging Face hub", hub_name));
  Resolved file = resolve_config(*model, hub);
  if (file.answer.status != 200) return {.problem = refusal_of(file.answer, !hub.token.empty())};
  if (!is_json_map(file.answer.body))
    return {.problem = "the hub's answer is no config.json, so a proxy may stand in between"};
  cache_config(*model, file.commit, file.etag, file.answer.body);  // where it cannot, the next run asks again
  return {.text = std::move(file.answer.body)};
}

}  // namespace

Download CommandFiles::download_config(const std::string& hub_name) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = downloads_.try_emplace(hub_name);
  if (is_new) entry->second = download_from_hub(hub_name, announce_);
  return entry->second;
}

}  // namespace rankcast::api
