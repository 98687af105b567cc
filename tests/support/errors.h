// Checks on the messages that bad input gets.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "base/error.h"

namespace rankcast::test {

/// The message of the InputError that `action` throws, or "(accepted)".
template <class Action>
std::string error_of(const Action& action) {
  try {
    static_cast<void>(action());
  } catch (const InputError& error) {
    return error.what();
  }
  return "(accepted)";
}

/// Matches text that holds every one of `parts`.
template <class... Parts>
auto mentions(const Parts&... parts) {
  return testing::AllOf(testing::HasSubstr(parts)...);
}

}  // namespace rankcast::test

/// EXPECT_REFUSED(load(path), "job.yaml:3", "did you mean tp?")
#define EXPECT_REFUSED(expression, ...)                                           \
  EXPECT_THAT(::rankcast::test::error_of([&] { static_cast<void>(expression); }), \
              ::rankcast::test::mentions(__VA_ARGS__))
