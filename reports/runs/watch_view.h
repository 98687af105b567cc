// The live view of a watch, for a terminal.
#pragma once

#include <span>
#include <string>

#include "reports/runs/watch_report.h"

namespace rankcast {

/// The loss over the steps in Braille dots, with its axes, in `rows` + 1 lines of at most `columns`
/// characters. Empty if there are fewer than two finite losses.
std::string loss_curve(std::span<const HistoryPoint> history, int columns, int rows);

/// One frame: a heading, the loss curve and the status, with colour.
std::string render_watch_view(const WatchResult& result, int columns, WallTime now);

}  // namespace rankcast
