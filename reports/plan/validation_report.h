// The scores of estimates against measured runs.
#pragma once

#include <string>

#include "base/json_writer.h"
#include "plan/validate/scores.h"
#include "reports/table.h"

namespace rankcast {

/// `per_run` adds every run's figures; in CSV they take the suites' place.
std::string render_validation(const Validation& validation, Format format, bool per_run);

/// One self-contained HTML page.
std::string validation_page(const Validation& validation);

/// One row a suite, and one over all of them.
Table suite_table(const Validation& validation, Format format);

/// The fields `suites` and `overall`.
void write_scores(JsonWriter& json, const Validation& validation);

/// "+4.1%", and a blank for none.
std::string signed_percent(std::optional<double> error);

/// A share as a table or a CSV file gives it: "4.1%" or "0.041", and a blank for none.
std::string share_cell(std::optional<double> share, Format format);

}  // namespace rankcast
