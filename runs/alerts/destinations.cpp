// The words of a message, and the request that each destination needs.
#include "runs/alerts/destinations.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <iomanip>
#include <locale>
#include <sstream>
#include <utility>

#include "base/document.h"
#include "base/environment.h"
#include "base/json_writer.h"
#include "base/local_time.h"
#include "base/text.h"
#include "runs/alerts/process.h"
#include "runs/http.h"

namespace rankcast {
namespace {

std::optional<std::string> first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const std::string_view value = environment(name); !value.empty()) return std::string(value);
  }
  return std::nullopt;
}

std::string host_name() {
  std::array<char, 256> name{};
  return ::gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "";
}

std::string escaped(std::string_view text, std::initializer_list<std::pair<char, std::string_view>> escapes) {
  std::string out;
  for (const char c : text) {
    const auto* escape = std::ranges::find(escapes, c, &std::pair<char, std::string_view>::first);
    out += escape == escapes.end() ? std::string_view(&c, 1) : escape->second;
  }
  return out;
}

/// The value of Retry-After is a number of seconds or a date (RFC 9110, 10.2.3).
std::optional<Seconds> retry_after(const std::string& value) {
  if (const auto seconds = parse_number(value))
    return *seconds >= 0 ? std::optional(Seconds{*seconds}) : std::nullopt;
  std::tm date{};
  std::istringstream text(value);
  text.imbue(std::locale::classic());
  if (!(text >> std::get_time(&date, "%a, %d %b %Y %H:%M:%S"))) return std::nullopt;
  return Seconds{std::max(std::difftime(::timegm(&date), std::time(nullptr)), 0.0)};
}

struct Response {
  std::optional<DeliveryFailure> failure;
  std::string body;
};

Response post_json(const std::string& url, const std::string& json, const std::stop_token& stop,
                   const std::string& user = {}) {
  const HttpAnswer answer = send_request(
      {.url = url, .headers = {"Content-Type: application/json"}, .body = json, .user = user, .stop = stop});
  if (!answer.problem.empty()) return {DeliveryFailure{answer.problem}};
  if (answer.status / 100 == 2) return {.body = answer.body};
  return {DeliveryFailure{fmt::format("the server answered with HTTP status {}", answer.status),
                          retry_after(answer.header("retry-after"))}};
}

std::string wandb_request(const WandbRun& run, const Message& message, Seconds wait) {
  constexpr std::string_view kMutation =
      "mutation Alert($entityName: String!, $projectName: String!, $runName: String!, $title: String!, "
      "$text: String!, $severity: AlertSeverity, $waitDuration: Duration) { notifyScriptableRunAlert(input: {"
      "entityName: $entityName, projectName: $projectName, runName: $runName, title: $title, text: $text, "
      "severity: $severity, waitDuration: $waitDuration}) { success } }";
  JsonWriter json;
  json.begin_object().field("query", kMutation).key("variables").begin_object();
  json.field("entityName", run.entity).field("projectName", run.project).field("runName", run.run_id);
  // A title must be under 64 characters, and one that held the time would defeat the wait.
  json.field("title", fmt::format("rankcast: {}", name_of(message.alert.kind)));
  json.field("text", message.title() + " " + message.text());
  json.field("severity", needs_attention(message.alert.kind) ? "WARN" : "INFO");
  json.field("waitDuration", static_cast<std::int64_t>(wait.value * 1000));
  return json.end_object().end_object().text();
}

/// GraphQL reports a failure with HTTP status 200.
bool wandb_accepted(const std::string& body) {
  try {
    const Node answer = parse_document(body, {}, Syntax::Json);
    const Node* success = answer.find_path("data.notifyScriptableRunAlert.success");
    return success != nullptr && success->scalar() == "true";
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

RunIdentity RunIdentity::from_environment(std::string run_name) {
  const auto rank = parse_integer(first_variable({"NODE_RANK", "GROUP_RANK", "SLURM_NODEID"}).value_or("0"));
  return {.run_name = std::move(run_name),
          .node_rank = static_cast<int>(rank.value_or(0)),
          .node_name = first_variable({"NODENAME", "SLURMD_NODENAME"}).value_or(host_name())};
}

std::string Message::time_text() const {
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  const auto micros = std::chrono::duration_cast<std::chrono::microseconds>(time - whole).count();
  return fmt::format("{}.{:06}", local_time(std::chrono::system_clock::to_time_t(whole), "%Y-%m-%d %H:%M:%S"),
                     micros);
}

std::string Message::title() const {
  const std::string node = run.node_name.empty() ? "" : fmt::format("[node={}]", run.node_name);
  return fmt::format("[{}][{}][node_rank={}]{}", time_text(), run.run_name, run.node_rank, node);
}

std::string Message::text() const {
  return fmt::format("{} at step {}: {}", name_of(alert.kind), alert.step, alert.message);
}

Destination command_destination(std::string command) {
  return {
      "the --on-alert command",
      [command = std::move(command)](const Message& message,
                                     const std::stop_token& stop) -> std::optional<DeliveryFailure> {
        const auto variable = [](std::string_view name, const auto& value) {
          return fmt::format("RANKCAST_ALERT_{}={}", name, value);
        };
        const ProcessResult result = run_process(
            {.arguments = {"/bin/sh", "-c", command},
             .environment = {variable("KIND", name_of(message.alert.kind)),
                             variable("STEP", message.alert.step), variable("MESSAGE", message.alert.message),
                             variable("TITLE", message.title()), variable("TIME", message.time_text()),
                             variable("RUN", message.run.run_name),
                             variable("NODE_RANK", message.run.node_rank),
                             variable("NODE", message.run.node_name)},
             .time_limit = Seconds{60},
             .stop = stop});
        if (result.status == 0) return std::nullopt;
        return DeliveryFailure{"it " + result.problem};  // its output may hold the user's keys
      }};
}

Destination webhook_destination(std::string url) {
  return {"the webhook",
          [url = std::move(url)](const Message& message, const std::stop_token& stop) {
            // Slack reads <...> as a link or a mention.
            const std::string text = escaped(message.title() + " " + message.text(),
                                             {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}});
            JsonWriter json;
            return post_json(url, json.begin_object().field("text", text).end_object().text(), stop).failure;
          },
          /*is_remote=*/true};
}

Destination wandb_destination(WandbRun run, Seconds wait) {
  while (run.base_url.ends_with('/')) run.base_url.pop_back();
  return {"W&B",
          [run = std::move(run), wait](const Message& message,
                                       const std::stop_token& stop) -> std::optional<DeliveryFailure> {
            const Response response = post_json(run.base_url + "/graphql", wandb_request(run, message, wait),
                                                stop, "api:" + run.api_key);
            if (response.failure || wandb_accepted(response.body)) return response.failure;
            return DeliveryFailure{
                "it was refused; check the run's id, and that scriptable run alerts are on in the W&B "
                "settings"};
          },
          /*is_remote=*/true};
}

}  // namespace rankcast
