// What export and plan --export share.
#pragma once

#include <string>

#include "job/launch/export.h"

namespace rankcast::cli {

/// The text that launches a job. It warns of the settings that the text has no place for.
std::string launch_text(const Job& job, Target target);

}  // namespace rankcast::cli
