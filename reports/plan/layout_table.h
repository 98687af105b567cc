// Layouts of one job, a row each.
#pragma once

#include <span>

#include "job/estimate.h"
#include "reports/table.h"

namespace rankcast {

/// The first column is blank, for the rows' labels.
Table layout_table(std::span<const Estimate* const> layouts);

/// Leaves out the columns that are blank, and the degrees that are 1 in every row. The first column stays.
void drop_idle_columns(Table& table);

}  // namespace rankcast
