// The files that the manual's commands name.
#pragma once

#include "support/scratch.h"

namespace rankcast::test {

/// Copies tests/docs/files and configs/, and adds the logs of a made-up run of job.yaml.
void add_samples(const Scratch& folder);

}  // namespace rankcast::test
