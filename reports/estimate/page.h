// An estimate as an HTML page.
#pragma once

#include <string>

#include "sim/estimate.h"

namespace rankcast {

/// Takes a folded estimate with its ops and a recording. The page's size is bounded, whatever the job's.
std::string estimate_page(const Estimate& estimate);

}  // namespace rankcast
