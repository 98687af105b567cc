#include "job/tool_default.h"

namespace rankcast {

Place default_place(const Place& file, std::string_view tool) {
  if (tool.empty() || is_tool_default(file)) return file;
  Place place = Place::in(fmt::format("{} ({}'s default)", file.at_line(0).text(), tool));
  place.kind = Place::Kind::ToolDefault;
  return place;
}

std::string default_source(const Place& place) {
  const std::string& text = *place.file;
  const std::size_t start = text.rfind(" (") + 2;
  return text.substr(start, text.size() - start - 1);
}

}  // namespace rankcast
