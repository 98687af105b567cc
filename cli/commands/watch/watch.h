// The part of rankcast watch that the library's loss monitor shares.
#pragma once

#include "cli/command.h"
#include "runs/monitor/monitor.h"

namespace rankcast::cli {

MonitorOptions monitor_options(const Arguments& arguments);

}  // namespace rankcast::cli
