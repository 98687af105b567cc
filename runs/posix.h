// For files that are streamed, which base/file.h would read whole: a descriptor, and the failure to read.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace rankcast {

/// In the words of `read_text`. `error` is a value of errno.
[[noreturn]] inline void fail_to_read(const std::filesystem::path& path, int error) {
  fail(Place::in(display_name(path)), "cannot read this file: {}",
       lower(std::generic_category().message(error)));
}

/// Closes itself.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

}  // namespace rankcast
