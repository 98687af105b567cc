// The loop on all cores.
#include "job/threads.h"

#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <future>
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

TEST(Threads, OneThreadIsTheCallersInNestedLoopsToo) {
  const std::thread::id caller = std::this_thread::get_id();
  const ThreadLimit one(1);
  std::atomic<int> elsewhere = 0;
  for_each_index(30, one, [&](std::size_t) {
    for_each_index(30, one, [&](std::size_t) {
      std::this_thread::yield();
      elsewhere += std::this_thread::get_id() == caller ? 0 : 1;
    });
  });
  EXPECT_EQ(elsewhere, 0);
}

TEST(Threads, ALimitLeavesOtherRequestsTheirCores) {
  // A helper's index begins while the caller's waits for it. Without a helper, the wait runs out.
  const auto gets_a_helper = [] {
    std::promise<void> begun;
    bool met = false;
    for_each_index(2, [&](std::size_t index) {
      if (index == 1) return begun.set_value();
      met = begun.get_future().wait_for(std::chrono::seconds(10)) == std::future_status::ready;
    });
    return met;
  };
  if (!gets_a_helper()) GTEST_SKIP() << "this process has one core";
  for_each_index(1, ThreadLimit(1), [&](std::size_t) { EXPECT_TRUE(gets_a_helper()); });
}

}  // namespace
}  // namespace rankcast
