// Detects a log's format and turns its bytes into records as they come.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/path.h"
#include "runs/logs/failures.h"
#include "runs/logs/formats.h"
#include "runs/logs/line_parser.h"
#include "runs/logs/line_splitter.h"
#include "runs/logs/record.h"

namespace rankcast {

struct LogOptions {
  std::optional<LogFormat> format;  // instead of detecting one
  std::string loss_name;            // of a CSV column or a TensorBoard tag
  std::string run;                  // of those in a CSV whose rows name their run
};

/// Every format reads along until one of them finds a step record. That one reads the rest.
class LogReader {
 public:
  LogReader(const std::string& name, const LogOptions& options, RecordSink sink, FailureSink on_failure = {});

  /// Bytes may be cut anywhere.
  void feed(std::string_view bytes);
  /// Nothing more has come for now: gives out a record that only the next one would have ended.
  void pause();
  /// The end of a file. What is fed afterwards is the start of another of the same run.
  void finish();

  /// Fails, saying what was looked for, unless a step record has been read.
  void require_records() const;
  /// What `require_records` would say; empty once a step record has been read.
  [[nodiscard]] std::string why_no_records() const;
  /// Empty until then.
  [[nodiscard]] std::string format() const;
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  struct Candidate {
    std::unique_ptr<LineParser> parser;
    std::vector<LogRecord> notes;
    std::vector<Failure> failures;  // since the last note of a step, which must not pass for a later one
  };

  template <class Action>
  void with_parsers(Action action);
  void read_line(std::string_view line, std::int64_t number);
  void report(const Failure& failure);
  void inspect(std::string_view bytes);
  [[nodiscard]] bool is_binary() const;

  Place origin_;
  LogOptions options_;
  RecordSink sink_;
  FailureSink on_failure_;
  LineSplitter lines_;
  FailureReader failures_;
  std::vector<Candidate> candidates_;
  std::unique_ptr<LineParser> chosen_;
  std::int64_t unrecognised_bytes_ = 0;
  std::int64_t zero_bytes_ = 0;  // among those
};

/// Reads a whole log file, standard input ("-") or a TensorBoard directory. Returns the format's name.
std::string read_log(const Path& path, const RecordSink& sink, const LogOptions& options = {});

}  // namespace rankcast
