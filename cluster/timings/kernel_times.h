// Measured times of kernels, as rows of a CSV file. docs/calibration.md gives the columns.
#pragma once

#include <string>
#include <vector>

#include "base/csv.h"
#include "base/node.h"
#include "cluster/kernels.h"

namespace rankcast {

struct KernelTime {
  std::string gpu;              // a preset; empty where the row names none
  std::string source;           // rows of one source were timed in the same way
  std::vector<Kernel> kernels;  // one, or a forward and its backward that were timed together
  Seconds time;
};

/// Rows of implementations that have no model are left out, with a warning.
std::vector<KernelTime> read_kernel_times(const CsvTable& table, std::vector<std::string>& warnings);

/// The cells of a row that would hold this kernel's time, by column.
Node to_node(const Kernel& kernel);

}  // namespace rankcast
