// Finds and reads time stamps.
#include "runs/logs/timestamp.h"

#include <algorithm>
#include <chrono>

#include "base/ascii.h"

namespace rankcast {
namespace {

/// In `shape`, a 0 stands for any digit.
bool has_shape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text, shape,
                            [](char c, char wanted) { return wanted == '0' ? is_digit(c) : c == wanted; });
}

int digits(std::string_view text, std::size_t at, std::size_t count) {
  int value = 0;
  for (const char c : text.substr(at, count)) value = value * 10 + (c - '0');
  return value;
}

double midnight_of(std::string_view date) {
  using namespace std::chrono;
  year_month_day day{};
  if (has_shape(date, "0000-00-00") || has_shape(date, "0000/00/00")) {
    day = year{digits(date, 0, 4)} / digits(date, 5, 2) / digits(date, 8, 2);
  } else if (has_shape(date, "00/00/0000")) {
    day = year{digits(date, 6, 4)} / digits(date, 0, 2) / digits(date, 3, 2);
  }
  return day.ok() ? duration<double>(sys_days(day).time_since_epoch()).count() : 0;
}

double fraction(std::string_view text) {
  if (!text.starts_with('.') && !text.starts_with(',')) return 0;
  double value = 0;
  double weight = 0.1;
  for (std::size_t i = 1; i < text.size() && is_digit(text[i]); ++i, weight *= 0.1)
    value += weight * (text[i] - '0');
  return value;
}

}  // namespace

std::optional<Seconds> find_timestamp(std::string_view text) {
  constexpr std::string_view kTime = "00:00:00";
  constexpr std::size_t kDateLength = 10;
  for (std::size_t end = text.size(); end >= kTime.size(); --end) {
    const std::size_t at = end - kTime.size();
    if (text[end - 3] != ':' || !has_shape(text.substr(at, kTime.size()), kTime)) continue;
    const double midnight =
        at > kDateLength ? midnight_of(text.substr(at - kDateLength - 1, kDateLength)) : 0;
    const int whole = digits(text, at, 2) * 3600 + digits(text, at + 3, 2) * 60 + digits(text, at + 6, 2);
    return Seconds{midnight + whole + fraction(text.substr(end))};
  }
  return std::nullopt;
}

}  // namespace rankcast
