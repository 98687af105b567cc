// Places, and the messages that open with them.
#include "base/error.h"

namespace rankcast {

Place Place::in(std::string file, int line) {
  return {std::make_shared<const std::string>(std::move(file)), line};
}

Place Place::flag(std::string name) { return {in(std::move(name)).file, 0, Kind::Flag}; }

std::string Place::text() const {
  if (!file || file->empty()) return line > 0 ? fmt::format("line {}", line) : "";
  return line > 0 ? fmt::format("{}:{}", *file, line) : *file;
}

InputError::InputError(const Place& place, const std::string& message)
    : std::runtime_error(place.text().empty() ? message : place.text() + ": " + message) {}

void throw_input_error(const Place& place, fmt::string_view message, fmt::format_args args) {
  throw InputError(place, fmt::vformat(message, args));
}

}  // namespace rankcast
