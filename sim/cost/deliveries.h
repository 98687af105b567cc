// Reshards between meshes, as each rank sees them.
#pragma once

#include <map>
#include <vector>

#include "sim/lowered.h"

namespace rankcast {

struct TimedParcel {
  std::int64_t from = 0;
  std::int64_t to = 0;
  Bytes bytes;
  Seconds time;
};

/// A receiver starts when it and its senders have arrived. A rank sends one parcel at a time and receives one
/// at a time, so the busier end sets the duration.
struct Receipt {
  Seconds duration;
  std::vector<std::int64_t> senders;
};

struct Delivery {
  OpId op = kNone;
  std::vector<TimedParcel> parcels;
  std::map<std::int64_t, Receipt> receipts;  // by rank
};

/// In the order of their ops' ids.
std::vector<Delivery> plan_deliveries(const Job& job, const Lowered& lowered);

const Delivery& delivery_of(const std::vector<Delivery>& deliveries, OpId op);

}  // namespace rankcast
