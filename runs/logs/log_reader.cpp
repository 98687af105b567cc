// Format detection, and the refusal of what is no log.
#include "runs/logs/log_reader.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/file.h"
#include "base/text.h"
#include "runs/events/event_reader.h"
#include "runs/logs/log_file.h"
#include "runs/logs/tensorboard_log.h"

namespace rankcast {
namespace {

// A log may hold stray zero bytes, so binary data is given this much room to show a record.
constexpr Bytes kLongestBinaryStart = 16 * kMiB;
constexpr std::size_t kMostEarlyNotes = 256;
constexpr std::size_t kMostEarlyFailures = 16;

void refuse_if_packed(std::string_view opening, const Place& origin) {
  struct Packer {
    std::string_view magic;
    std::string_view unpacker;
  };
  constexpr auto kPackers = std::to_array<Packer>({{"\x1F\x8B", "zcat"},
                                                   {"\x28\xB5\x2F\xFD", "zstdcat"},
                                                   {"\xFD\x37zXZ", "xzcat"},
                                                   {"BZh91AY", "bzcat"}});
  for (const auto& [magic, unpacker] : kPackers) {
    if (!opening.starts_with(magic)) continue;
    fail(origin, "the file is compressed; unpack it, or pipe it in: {} FILE | rankcast watch -", unpacker);
  }
  if (opening.starts_with("PK\x03\x04")) {
    fail(origin, "this is a zip archive or a workbook; unpack it, or save it as CSV");
  }
}

/// Keeps the latest notes. Of memory reports, which every rank prints, the highest counts.
void keep_note(std::vector<LogRecord>& notes, const LogRecord& note) {
  const auto same_kind = std::ranges::find_if(notes, [&](const LogRecord& earlier) {
    return (earlier.peak_allocated && note.peak_allocated) ||
           (notes.size() == kMostEarlyNotes && earlier.step);
  });
  LogRecord kept = note;
  if (same_kind != notes.end()) {
    kept.peak_allocated = std::max(kept.peak_allocated, same_kind->peak_allocated);
    kept.peak_reserved = std::max(kept.peak_reserved, same_kind->peak_reserved);
    notes.erase(same_kind);
  }
  if (notes.size() < kMostEarlyNotes) notes.push_back(kept);
}

std::string looked_for(const LogOptions& options) {
  if (options.format) return fmt::format("lines that match '{}'", excerpt(options.format->openings.front()));
  if (!options.run.empty()) return "a CSV with the columns run, step and loss";
  if (!options.loss_name.empty()) {
    return fmt::format("a CSV with a column 'step' and a column '{}'", excerpt(options.loss_name));
  }
  std::vector<std::string> names;
  for (const LogFormat& format : log_formats()) {
    names.push_back(format.name);
    for (const LogFormat::Dialect& dialect : format.dialects) names.push_back(dialect.name);
  }
  return fmt::format(
      "the step records of {}, and for a CSV with the columns step and loss; describe another "
      "format with --pattern 'step {{step}} * loss {{loss}}'",
      listed(names, "and"));
}

}  // namespace

LogReader::LogReader(const std::string& name, const LogOptions& options, RecordSink sink,
                     FailureSink on_failure)
    : origin_(Place::in(name)),
      options_(options),
      sink_(std::move(sink)),
      on_failure_(std::move(on_failure)),
      lines_(name) {
  if (options.format) {
    candidates_.push_back({make_text_parser(*options.format)});
    return;
  }
  candidates_.push_back({make_csv_parser(origin_, options.loss_name, options.run)});
  if (!options.loss_name.empty() || !options.run.empty()) return;
  for (const LogFormat& format : log_formats()) candidates_.push_back({make_text_parser(format)});
}

template <class Action>
void LogReader::with_parsers(Action action) {
  if (chosen_) {
    action(*chosen_, sink_);
    return;
  }
  for (Candidate& candidate : candidates_) {
    LineParser& parser = *candidate.parser;
    action(parser, [&](const LogRecord& record) {
      if (!chosen_ && record.kind == LogRecord::Kind::Note) {
        keep_note(candidate.notes, record);
        if (record.step) candidate.failures.clear();
        return;
      }
      if (!chosen_) {
        chosen_ = std::move(candidate.parser);
        for (const LogRecord& note : candidate.notes) sink_(note);
        for (const Failure& failure : candidate.failures) on_failure_(failure);
      }
      sink_(record);
    });
    if (chosen_) break;
  }
  if (chosen_) candidates_.clear();
}

void LogReader::read_line(std::string_view line, std::int64_t number) {
  // Writers that share a file, and file systems that lose a block, leave zero bytes in it.
  if (line.find('\0') != std::string_view::npos) {
    std::string text(line);
    std::erase(text, '\0');
    return read_line(text, number);
  }
  with_parsers([&](LineParser& parser, const RecordSink& sink) { parser.read(line, number, sink); });
  if (!on_failure_ || (chosen_ && chosen_->is_table())) return;
  if (const std::optional<Failure> failure = failures_.read(line)) report(*failure);
}

void LogReader::report(const Failure& failure) {
  pause();  // a record that is held back came before the failure, and must not pass for a sign of life
  on_failure_(failure);
  for (Candidate& candidate : candidates_) {
    if (candidate.failures.size() < kMostEarlyFailures) candidate.failures.push_back(failure);
  }
}

void LogReader::inspect(std::string_view bytes) {
  if (unrecognised_bytes_ == 0) refuse_if_packed(bytes, origin_);
  if (is_binary() && unrecognised_bytes_ > kLongestBinaryStart.value) require_records();
  zero_bytes_ += std::ranges::count(bytes, '\0');
  unrecognised_bytes_ += std::ssize(bytes);
}

// One random byte in 256 is zero. A few stray ones do not make a log binary.
bool LogReader::is_binary() const { return zero_bytes_ > 2 && zero_bytes_ > unrecognised_bytes_ / 1000; }

void LogReader::feed(std::string_view bytes) {
  if (!chosen_) inspect(bytes);
  lines_.feed(bytes, [this](std::string_view line, std::int64_t number) { read_line(line, number); });
}

void LogReader::pause() {
  with_parsers([](LineParser& parser, const RecordSink& sink) { parser.flush(sink); });
}

void LogReader::finish() {
  lines_.finish([this](std::string_view line, std::int64_t number) { read_line(line, number); });
  pause();
}

void LogReader::require_records() const {
  if (!chosen_) fail(origin_, "{}", why_no_records());
}

std::string LogReader::why_no_records() const {
  if (chosen_) return {};
  for (const Candidate& candidate : candidates_) {
    if (std::string amiss = candidate.parser->near_miss(); !amiss.empty()) return amiss;
  }
  std::string_view finding = is_binary() ? "the file is binary" : "no training step was found";
  if (unrecognised_bytes_ == 0) finding = "the file is empty";
  return fmt::format("{}; looked for {}", finding, looked_for(options_));
}

std::string LogReader::format() const { return chosen_ ? chosen_->format() : std::string(); }

std::vector<std::string> LogReader::warnings() const {
  return chosen_ ? chosen_->warnings() : std::vector<std::string>();
}

std::string read_log(const Path& path, const RecordSink& sink, const LogOptions& options) {
  if (holds_events(path)) {
    TensorBoardLog(path, options.loss_name).read_new(sink);
    return std::string(TensorBoardLog::kFormat);
  }
  LogFile file(path);
  LogReader reader(display_name(path.name), options, sink);
  for (LogFile::Chunk chunk = file.read(); chunk.state != LogFile::State::Ended; chunk = file.read()) {
    reader.feed(chunk.bytes);
  }
  reader.finish();
  reader.require_records();
  return reader.format();
}

}  // namespace rankcast
