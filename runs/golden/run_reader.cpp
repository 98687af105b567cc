// Reads the history of a run from its event files.
#include "runs/golden/run_history.h"

namespace rankcast {

RunHistory read_run_history(const std::filesystem::path& path) { return {.scalars = read_scalars(path)}; }

}  // namespace rankcast
