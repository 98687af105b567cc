// From the library's options to a request's arguments, and from the project's errors to the library's one.
#pragma once

#include <rankcast/rankcast.h>

#include <string>
#include <system_error>

#include "api/options/job.h"
#include "base/values.h"

namespace rankcast::api {

inline Arguments arguments_of(const Options& options, std::string_view command,
                              const std::vector<Option>& own) {
  Arguments arguments{.format = Format::Json};
  for (const auto& [name, value] : options) {
    const std::string flag = "--" + usual_spelling(name);
    const Option option = option_for(flag, command, own);
    const bool is_negated = flag == "--no-" + option.name;
    arguments.add(option,
                  is_negated ? fmt::format("{}", !as_bool(Node::plain(value, Place::flag(flag)))) : value);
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
