// What a watch found, as an HTML page.
#pragma once

#include <string>

#include "runs/monitor/watch.h"

namespace rankcast {

std::string watch_page(const WatchResult& result);

}  // namespace rankcast
