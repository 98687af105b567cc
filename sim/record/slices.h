// A journal's entries as nested slices of time.
#pragma once

#include <map>
#include <span>
#include <string>

#include "sim/recording.h"
#include "sim/walk/journal.h"

namespace rankcast {

/// Numbers the distinct labels of a recording.
class Labels {
 public:
  std::uint32_t operator()(const std::string& text);
  std::vector<std::string> list() && { return std::move(list_); }

 private:
  std::map<std::string, std::uint32_t> numbers_;
  std::vector<std::string> list_;
};

/// What a rank is at during an entry, within `action`; outside the schedule there is none.
Activity activity_of(const Entry& entry, const Action* action);

/// The slices of one class of ranks.
std::vector<Slice> make_slices(const Lowered& lowered, std::span<const Entry> entries, Seconds step_time,
                               Detail detail, Labels& labels);

}  // namespace rankcast
