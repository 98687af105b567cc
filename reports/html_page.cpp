// Fills the page's shell from the sources that are compiled into the binary.
#include "reports/html_page.h"

#include <fmt/core.h>

#include <ctime>
#include <filesystem>
#include <set>
#include <stdexcept>

#include "base/embedded.h"
#include "base/error.h"
#include "base/local_time.h"
#include "base/text.h"
#include "reports/cells.h"
#include "reports/markup.h"

namespace rankcast {
namespace {

namespace fs = std::filesystem;

std::string_view source(const fs::path& name) {
  const auto text = embedded_text("reports/page/" + name.generic_string());
  if (!text) throw std::logic_error(fmt::format("the page has no source {}", name.generic_string()));
  return *text;
}

/// Appends a module without its import statements, after the modules that they name.
void append_module(std::string& script, const fs::path& name, std::set<fs::path>& included) {
  if (!included.insert(name).second) return;
  std::string body(source(name));
  for (std::size_t at = body.find("\nimport "); at != std::string::npos; at = body.find("\nimport ", at)) {
    const std::size_t open = body.find('"', at) + 1;
    const std::size_t close = body.find("\";", open);
    append_module(script, (name.parent_path() / body.substr(open, close - open)).lexically_normal(),
                  included);
    body.erase(at, close + 2 - at);
  }
  script += body;
}

/// "<" occurs only inside JSON's strings, where an escape means the same and cannot end the element.
std::string inert(std::string_view json) {
  std::string text;
  text.reserve(json.size());
  for (const char c : json) c == '<' ? text += "\\u003c" : text += c;
  return text;
}

void write_plain(JsonWriter& json, std::string_view key, std::span<const std::string> texts) {
  json.key(key).begin_array();
  for (const std::string& text : texts) json.value(render_line(text, Format::Table));
  json.end_array();
}

void write_sheet_table(JsonWriter& json, const Table& table) {
  json.key("columns").begin_array();
  for (const Column& column : table.columns)
    json.begin_object()
        .field("title", column.title)
        .field("right", column.align == Align::Right)
        .end_object();
  json.end_array().key("rows").begin_array();
  for (const Row& row : table.rows) {
    write_plain(json.begin_object(), "cells", row);
    json.end_object();
  }
  json.end_array();
}

/// The class in style.css of a line that opens in a colour.
std::string_view class_of_line(std::string_view line) {
  for (const auto& [tone, name] :
       {std::pair(Tone::Faint, "note"), {Tone::Yellow, "doubtful"}, {Tone::Red, "bad"}}) {
    const std::string sample = painted("", tone);
    if (line.starts_with(sample.substr(0, colour_length(sample)))) return name;
  }
  return "";
}

}  // namespace

void write_sheet(JsonWriter& json, std::string_view key, const Sheet& sheet) {
  using Kind = Sheet::Block::Kind;
  json.key(key).begin_array();
  for (const auto& [kind, parts, separator, table] : sheet.blocks()) {
    const std::string text = joined(parts, separator);
    json.begin_object();
    if (kind == Kind::Heading) json.field("heading", render_line(text, Format::Table));
    if (kind == Kind::Line)
      json.field("line", render_line(text, Format::Table)).field("tone", class_of_line(text));
    if (kind == Kind::Figure) write_plain(json, "figure", parts);
    if (kind == Kind::Table) write_sheet_table(json, table);
    if (kind == Kind::Drawing) json.field("drawing", without_colour(text));
    json.end_object();
  }
  json.end_array();
}

std::string html_page(std::string_view kind, std::string_view title, std::string_view json_data,
                      std::string_view report) {
  std::string script;
  std::set<fs::path> included;
  append_module(script, std::string(kind) + ".js", included);

  std::string page;
  std::string_view shell = source("shell.html");
  const auto fill = [&](std::string_view slot, const std::string& element) {
    const std::size_t at = shell.find(slot);
    page.append(shell.substr(0, at)).append(element);
    shell = shell.substr(at + slot.size());
  };
  fill("<!-- title -->", fmt::format("<title>{}</title>", escape_markup(title)));
  fill("<!-- style -->", fmt::format("<style>\n{}</style>", source("style.css")));
  fill("<!-- report -->", fmt::format("<pre>{}</pre>", escape_markup(report)));
  fill("<!-- date -->", local_time(std::time(nullptr), "<time>%Y-%m-%d</time>"));
  fill("<!-- data -->",
       fmt::format(R"(<script type="application/json" id="data">{}</script>)", inert(json_data)));
  fill("<!-- script -->", fmt::format("<script type=\"module\">\n{}</script>", script));
  return page.append(shell);
}

}  // namespace rankcast
