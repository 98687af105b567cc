#include "sim/record/record.h"

namespace rankcast {

Recording record(const Job& /*job*/, const Workload& /*workload*/, const Script& /*script*/,
                 Detail /*detail*/) {
  fail({}, "recordings are not built yet");
}

}  // namespace rankcast
