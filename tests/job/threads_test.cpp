// The loop on all cores.
#include "job/threads.h"

#include <gmock/gmock.h>

#include <atomic>
#include <stdexcept>
#include <thread>
#include <vector>

namespace rankcast {
namespace {

TEST(Threads, NestedLoopsVisitEveryIndexOnce) {
  constexpr std::size_t kSide = 40;
  std::vector<int> visits(kSide * kSide);
  for_each_index(kSide, [&](std::size_t row) {
    for_each_index(kSide, [&](std::size_t column) { ++visits[row * kSide + column]; });
  });
  EXPECT_THAT(visits, testing::Each(1));
}

TEST(Threads, AnExceptionFromAnyIndexReachesTheCaller) {
  for (std::size_t bad = 0; bad < 8; ++bad) {
    const auto body = [&](std::size_t index) {
      if (index == bad) throw std::range_error("bad index");
    };
    EXPECT_THROW(for_each_index(8, body), std::range_error);
  }
}

TEST(Threads, OneThreadIsTheCallers) {
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<int> elsewhere = 0;
  on_threads(1, [&] {
    for_each_index(1000, [&](std::size_t) {
      std::this_thread::yield();
      elsewhere += std::this_thread::get_id() == caller ? 0 : 1;
    });
  });
  EXPECT_EQ(elsewhere, 0);
}

}  // namespace
}  // namespace rankcast
