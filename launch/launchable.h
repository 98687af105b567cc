// A job made ready for the framework that is to launch it.
#pragma once

#include "job/document.h"
#include "job/loader.h"
#include "launch/export.h"

namespace rankcast {

/// Narrows a job that is to be planned, so that its plan is one that the target launches.
void aim_at(Target target, JobDocument& job);

/// A job that names no framework, or another, takes the target's defaults, and a balanced split is spelt out.
/// Its warnings name the defaults that changed, and say so if it does not fit.
Job launchable_job(const JobDocument& stated, Target target);

}  // namespace rankcast
