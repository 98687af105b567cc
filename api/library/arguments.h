// From the library's options to a request's arguments, and from the project's errors to the library's one.
#pragma once

#include <rankcast/rankcast.h>

#include <algorithm>
#include <span>
#include <string>
#include <system_error>

#include "api/options/option.h"
#include "base/values.h"

namespace rankcast::api {

inline Arguments arguments_of(const Options& options, std::string_view command,
                              std::span<const Option> known) {
  Arguments arguments{.format = Format::Json};
  for (const auto& [name, value] : options) {
    const std::string flag = "--" + usual_spelling(name);
    const auto option = std::ranges::find_if(known, [&](const Option& o) { return o.is_spelt(flag); });
    if (option == known.end()) refuse_flag(flag, command, known);
    if (flag != "--no-" + option->name) {
      arguments.add(*option, value);
    } else {
      arguments.add(*option, as_bool(Node::plain(value, Place::flag(flag))) ? "false" : "true");
    }
  }
  return arguments;
}

template <class Call>
auto with_one_error(const Call& call) {
  try {
    return call();
  } catch (const InputError& error) {
    throw Error(error.what());
  } catch (const std::system_error& error) {
    throw Error(error.what());
  }
}

}  // namespace rankcast::api
