// Results go to standard output; progress and warnings to standard error.
#pragma once

#include <string>
#include <string_view>

namespace rankcast::cli {

/// Writes and flushes, and returns whether anybody reads on. A full disk is an error. A closed pipe is none:
/// the text is dropped, and the command ends with the status that it would have had.
bool print(std::string_view text);

void warn(std::string_view message);
void print_error(std::string_view message);
/// Writes to standard error as it is.
void print_progress(std::string_view text);
/// Draws whole lines at the foot of standard error, in place of the last ones. Any other output erases them
/// first. Safe from any thread.
void show_live(std::string frame);

/// Whether the stream is a terminal and NO_COLOR is unset, so that colour and progress bars may be drawn.
bool stdout_is_decorated();
bool stderr_is_decorated();
/// Of standard output, or where that is redirected of standard error.
int terminal_columns();

}  // namespace rankcast::cli
