// What it takes to save a checkpoint. A save follows an update, when no activations are left.
#pragma once

#include "base/units.h"

namespace rankcast {

struct Estimate;

/// The trained weights with their optimizer's state.
Bytes checkpoint_size(const Estimate& estimate);

/// What a save adds to the host memory of the fullest node.
Bytes saved_on_host(const Estimate& estimate);

/// Raises the peak of each rank whose GPU is fuller in a save than in a step.
void raise_peaks_for_save(Estimate& estimate);

}  // namespace rankcast
