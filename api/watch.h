// The ETA and the health of a run, from its log.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "api/job.h"
#include "job/estimate.h"
#include "reports/runs/watch_report.h"
#include "runs/alerts/destinations.h"

namespace rankcast::api {

struct WatchRequest {
  std::string log;
  WatchOptions options;
  JobRequest job;                    // whose estimate is set beside the run, if it states anything
  Node runs_file;                    // the path of the measured runs that this one is to join, or null
  std::int64_t annotates_every = 0;  // records; 0 where the log is not passed through
  bool ends_on_alert = false;        // a followed file is left at the first alert that needs attention
  RunIdentity run;
  std::vector<Destination> destinations;
  bool heartbeats = false;
};

/// What a watch has to tell before it ends. Any of them may be empty.
struct WatchObserver {
  std::function<bool(std::string_view text)> print;     // the annotated log; returns whether anybody reads on
  std::function<void(const Message& message)> notify;   // each alert that passes the throttle
  std::function<void(const WatchResult& so_far)> show;  // a few times a second
};

struct WatchReport {
  WatchResult result;
  std::optional<Estimate> prediction;
  WallTime made;
  bool alerted = false;  // of something that needs attention
  std::string runs;      // the text of `runs_file` with this run added
};

WatchReport watch(const WatchRequest& request, const Context& context, const WatchObserver& observer = {});
std::string render(const WatchReport& report, Format format, bool coloured);
std::string page_of(const WatchReport& report, const Context& context);

}  // namespace rankcast::api
