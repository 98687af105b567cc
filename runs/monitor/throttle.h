// Keeps messages a least time apart.
#pragma once

#include <optional>

#include "base/units.h"

namespace rankcast {

class Throttle {
 public:
  explicit Throttle(Seconds interval = {}) : interval_(interval) {}

  /// Whether a message may go at `now`, on any clock that does not run backwards. If so, it counts as sent.
  bool admit(Seconds now) {
    if (last_ && now - *last_ < interval_) return false;
    last_ = now;
    return true;
  }

 private:
  Seconds interval_;
  std::optional<Seconds> last_;
};

}  // namespace rankcast
