// A TensorBoard folder, read as a log.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/path.h"
#include "runs/logs/record.h"

namespace rankcast {

class TensorBoardLog {
 public:
  static constexpr std::string_view kFormat = "tensorboard";

  /// `loss_tag` is empty to choose by name.
  TensorBoardLog(Path path, std::string loss_tag) : path_(std::move(path)), loss_tag_(std::move(loss_tag)) {}

  /// A record for each loss that is new since the last call. Fails if no tag holds a loss.
  void read_new(const RecordSink& sink);

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  Path path_;
  std::string loss_tag_;
  std::vector<std::string> warnings_;
  std::int64_t last_step_ = -1;
  Seconds last_time_;
};

}  // namespace rankcast
