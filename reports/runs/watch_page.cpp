// The data that reports/page/watch.js draws.
#include "reports/runs/watch_page.h"

#include "reports/html_page.h"
#include "reports/runs/watch_report.h"

namespace rankcast {

std::string watch_page(const WatchResult& result) {
  JsonWriter json;
  write_watch_fields(json.begin_object().field("source", result.source), result);
  json.key("losses").begin_array();
  for (const HistoryPoint& point : result.history) {
    if (!point.loss()) continue;
    json.begin_array().value(point.step).value(point.loss());
    json.value(point.lowest_loss).value(point.highest_loss).end_array();
  }
  json.end_array().key("step_times").begin_array();
  for (const HistoryPoint& point : result.history) {
    if (point.step_time()) json.begin_array().value(point.step).value(point.step_time()).end_array();
  }
  return html_page("watch", result.source, json.end_array().end_object().text());
}

}  // namespace rankcast
