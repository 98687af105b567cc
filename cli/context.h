// What the program lends the core: the disk, standard error, signals, and a way to write files.
#pragma once

#include <csignal>
#include <string_view>
#include <vector>

#include "api/context.h"
#include "api/options/outputs.h"

namespace rankcast::cli {

const api::Context& context();
/// The resolver of that context.
api::CommandFiles& files();

/// For a command that has something to say about unfinished work. From when that work begins, and while this
/// context lives, one of the signals stops it, and a second one ends the program.
api::Context interruptible_context(const std::vector<int>& signals);

/// Writes the file that an option names, whole or not at all, unless the command has read it; "-" is standard
/// output.
void write_output(const Node& path, std::string_view content);
/// The same for a file that the command reads in order to update it.
void rewrite_output(const Node& path, std::string_view content);

}  // namespace rankcast::cli
