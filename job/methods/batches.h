// How a rank's samples become microbatches of one shape, which is what the engine simulates.
#pragma once

#include <cstdint>

#include "job/job.h"

namespace rankcast {

/// The mean length of a sample, prompt included.
double mean_length(const Job& job);

bool pads_rows(const Training& training);

/// Whether a microbatch of so many samples is longer at one time than at another.
bool lengths_vary(const Job& job);

/// Context and sequence parallelism can split any multiple of this length.
std::int64_t length_unit(const Parallel& parallel);

/// Sequences in one item of a batch: two under the methods that train on pairs.
int sequences_in_item(const Training& training);

/// The tokens of one item of a batch, without padding. Under `packing: packed` an item is a full row.
double item_tokens(const Job& job);

/// The samples of a dataset that one item of a batch uses up.
double item_samples(const Job& job);

/// How many rows of a microbatch attention takes for one. Only the flash kernels and cuDNN's learn where
/// joined samples end.
std::int64_t rows_attended_as_one(const Training& training);

/// The sum of the microbatches that a run is expected to outgrow on its way to the longest, as a share of
/// that one.
double outgrown_share(const Job& job);

struct Microbatches {
  std::int64_t rows = 1;
  std::int64_t length = 1;
  std::int64_t document_len = 1;
  std::int64_t count = 1;
  double filled = 1;  // the share of its tokens that are no padding
  friend bool operator==(const Microbatches&, const Microbatches&) = default;
};

/// Two buckets of shapes: time follows the first, and the verdict the second.
struct ShapeBuckets {
  Microbatches typical;
  Microbatches longest;
};

/// For `items` of the job's batch over all data-parallel ranks, as a model with these settings takes them.
ShapeBuckets shapes_of(const Job& job, const Training& training, const Parallel& parallel,
                       std::int64_t items);

}  // namespace rankcast
