// The verdict of a golden-value check, for people, for scripts and for CI.
#pragma once

#include <string>
#include <string_view>

#include "reports/table.h"
#include "runs/golden/check.h"

namespace rankcast {

std::string render_check(const RunCheck& check, Format format);

/// JUnit XML: one test case for the run itself, and one for each metric.
std::string render_junit(const RunCheck& check, std::string_view suite);

/// What was written to the golden file at `path`.
std::string render_golden_update(const GoldenValues& golden, std::string_view path, Format format);

}  // namespace rankcast
