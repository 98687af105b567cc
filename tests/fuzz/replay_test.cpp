// The fuzzers' inputs, replayed without a fuzzer.
#include <gtest/gtest.h>

#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "fuzz/targets.h"

namespace rankcast::fuzz {

std::ostream& operator<<(std::ostream& out, const Target& target) { return out << target.name; }

namespace {

std::vector<std::filesystem::path> inputs(std::string_view kind, const Target& target) {
  const auto folder = std::filesystem::path(RANKCAST_SOURCE_DIR) / "tests/fuzz" / kind / target.name;
  if (!std::filesystem::exists(folder)) return {};
  return {std::filesystem::directory_iterator(folder), {}};
}

void read_or_refuse(const Target& target, std::string_view bytes) {
  try {
    target.read(bytes);
  } catch (const InputError& error) {
    EXPECT_STRNE(error.what(), "");
  }
}

using Replay = testing::TestWithParam<Target>;

// A seed that is refused leaves its fuzzer at the first check.
TEST_P(Replay, SeedsAreAccepted) {
  const auto seeds = inputs("seeds", GetParam());
  ASSERT_FALSE(seeds.empty());
  for (const auto& seed : seeds) EXPECT_NO_THROW(GetParam().read(read_bytes(seed))) << seed;
}

TEST_P(Replay, WhatOnceFailedIsReadOrRefused) {
  for (const auto& found : inputs("found", GetParam())) {
    EXPECT_NO_THROW(read_or_refuse(GetParam(), read_bytes(found))) << found;
  }
}

// As a full disk or an interrupted copy leaves them.
TEST_P(Replay, SeedsThatAreCutShortAreReadOrRefused) {
  for (const auto& seed : inputs("seeds", GetParam())) {
    const std::string bytes = read_bytes(seed);
    for (std::size_t size = 0; size < bytes.size(); size += 1 + bytes.size() / 40) {
      EXPECT_NO_THROW(read_or_refuse(GetParam(), bytes.substr(0, size))) << seed << " cut to " << size;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Replay, testing::ValuesIn(targets()));

}  // namespace
}  // namespace rankcast::fuzz
