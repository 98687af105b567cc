// One self-contained HTML page: the shell, the style, the data, and the script of its kind.
#pragma once

#include <string>
#include <string_view>

namespace rankcast {

/// The script is reports/page/KIND.js with the modules that it imports. They are joined into one, so no two
/// may declare the same name. The script reads `json_data` with `pageData()`.
std::string html_page(std::string_view kind, std::string_view title, std::string_view json_data);

}  // namespace rankcast
