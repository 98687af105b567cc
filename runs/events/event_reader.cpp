// Finds event files, collects the scalars of each, and merges them from the oldest to the newest.
#include "runs/events/event_reader.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <tuple>
#include <unordered_map>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "runs/events/event.h"
#include "runs/events/records.h"

namespace rankcast {
namespace {

constexpr std::string_view kNameMark = "tfevents";

struct TextHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
};

struct TagHistory {
  /// Where the tag's first point of a session is.
  struct Border {
    std::size_t point = 0;
    std::size_t session = 0;
  };

  bool kept = true;
  std::string plugin;  // the first one named
  Series points;       // in file order
  std::vector<Border> borders;

  void add(const ScalarPoint& point, std::size_t session) {
    if (borders.empty() || borders.back().session != session) borders.push_back({points.size(), session});
    points.push_back(point);
  }

  /// Keeps the points of each session that lie before its step in `ends`. The last session has none.
  void cut(std::span<const std::int64_t> ends) {
    std::size_t count = 0;
    auto border = borders.begin();
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (border + 1 != borders.end() && border[1].point == i) ++border;
      if (border->session == ends.size() || points[i].step < ends[border->session])
        points[count++] = points[i];
    }
    points.resize(count);
  }
};

/// What one file holds: usually one attempt at the run.
struct Attempt {
  EventFile file;
  Seconds first_event;
  std::unordered_map<std::string, TagHistory, TextHash, std::equal_to<>> tags;
  std::vector<std::int64_t> starts;  // the steps of its START events, each of which opens a session

  void add(const SummaryEvent& event, const TagFilter& keep) {
    if (file.good_records++ == 0 && std::isfinite(event.wall_time.value)) first_event = event.wall_time;
    if (event.starts_session) starts.push_back(event.step);
    for (const SummaryValue& value : event.values) {
      TagHistory& tag = history_of(value.tag, keep);
      if (tag.plugin.empty() && !value.plugin.empty()) tag.plugin = value.plugin;
      if (!value.number || (value.is_tensor && tag.plugin != "scalars")) continue;
      if (!value.tag.ends_with(kBySamplesSuffix)) file.last_step = event.step;
      if (tag.kept) tag.add({event.step, *value.number, event.wall_time}, starts.size());
    }
  }

  TagHistory& history_of(std::string_view tag, const TagFilter& keep) {
    if (const auto found = tags.find(tag); found != tags.end()) return found->second;
    return tags.emplace(tag, TagHistory{.kept = !keep || keep(tag)}).first->second;
  }

  /// A START event discards all earlier points from its step on. Doing so at each would take quadratic time.
  void discard_abandoned() {
    if (starts.empty()) return;
    std::vector<std::int64_t> ends(starts.size());
    std::partial_sum(starts.rbegin(), starts.rend(), ends.rbegin(), std::ranges::min);
    for (auto& [name, tag] : tags) tag.cut(ends);
  }

  /// The time in "events.out.tfevents.TIME.HOST", as modification times do not survive a copy.
  [[nodiscard]] double created() const {
    const std::string name = file.path.filename().string();
    const std::vector<std::string_view> parts = split(name, '.');
    const auto mark = std::ranges::find(parts, kNameMark);
    const auto time = parts.end() - mark > 1 ? parse_integer(mark[1]) : std::nullopt;
    return time ? real(*time) : first_event.value;
  }
};

Attempt read_attempt(const Path& path, const TagFilter& keep) {
  Attempt attempt{.file = {.path = path.name}};
  RecordReader records(path.open());
  SummaryEvent event;
  while (const auto payload = records.next()) {
    if (!decode_event(*payload, event)) {
      attempt.file.end = FileEnd::BadEvent;
      return attempt;
    }
    attempt.add(event, keep);
    attempt.file.good_bytes = records.offset();
  }
  attempt.file.end = records.end();
  return attempt;
}

bool has_event_name(const Path& path) {
  const std::string name = path.name.filename().string();
  return name.starts_with("events") && name.find(kNameMark) != std::string::npos;
}

std::vector<Path> entries_of(const Path& folder) {
  std::vector<Path> entries;
  for (const auto& name : folder.files->list(folder.name)) entries.push_back(folder.with_name(name));
  std::ranges::sort(entries, {}, &Path::name);
  return entries;
}

std::vector<Path> event_files_in(const Path& folder) {
  std::vector<Path> files;
  for (const Path& place : {folder, folder / "results"}) {
    for (const Path& entry : entries_of(place)) {
      if (has_event_name(entry) && entry.is_regular_file()) files.push_back(entry);
    }
  }
  return files;
}

std::vector<Path> find_event_files(const Path& path) {
  if (path.name == "-" || !path.is_folder()) return {path};
  if (std::vector<Path> files = event_files_in(path); !files.empty()) return files;

  const std::vector<Path> entries = entries_of(path);
  const auto run =
      std::ranges::find_if(entries, [](const auto& entry) { return !event_files_in(entry).empty(); });
  fail(Place::in(path.name), "no file named events*tfevents* in this folder or in its results/; {}",
       run == entries.end() ? "give the folder that the job writes its TensorBoard log to"
                            : fmt::format("did you mean {}?", run->name.string()));
}

void merge_into(Scalars& scalars, Attempt& attempt) {
  attempt.discard_abandoned();
  for (auto& [name, tag] : attempt.tags) {
    if (tag.points.empty()) continue;
    Series& series = scalars.by_tag[name];
    if (series.empty()) {
      series = std::move(tag.points);
    } else {
      series.insert(series.end(), tag.points.begin(), tag.points.end());
    }
  }
  attempt.tags.clear();
  scalars.files.push_back(attempt.file);
}

}  // namespace

std::string EventFile::damage() const {
  std::string_view what = "ends within a record";
  if (end == FileEnd::BadCrc) what = "is corrupt: a checksum fails";
  if (end == FileEnd::BadEvent) what = "is corrupt: a record is not an event";
  return fmt::format("{} {} at byte {}, after step {}", display_name(path), what,
                     format_count(good_bytes.value), last_step);
}

const Series* Scalars::find(std::string_view tag) const {
  const auto found = by_tag.find(tag);
  return found == by_tag.end() ? nullptr : &found->second;
}

std::vector<std::string_view> Scalars::tags() const {
  std::vector<std::string_view> names;
  names.reserve(by_tag.size());
  for (const auto& [tag, series] : by_tag) names.emplace_back(tag);
  return names;
}

bool holds_events(const Path& path) {
  if (path.name == "-") return false;
  // A look into a pipe would use up its first bytes.
  return path.is_folder() || has_event_name(path) || (path.is_regular_file() && opens_with_record(path));
}

void keep_newest(Series& series) {
  if (std::ranges::adjacent_find(series, std::greater_equal{}, &ScalarPoint::step) == series.end()) return;
  std::ranges::reverse(series);
  std::ranges::stable_sort(series, {}, &ScalarPoint::step);
  series.erase(std::ranges::unique(series, {}, &ScalarPoint::step).begin(), series.end());
}

Scalars read_scalars(const Path& path, const TagFilter& keep) {
  std::vector<Attempt> attempts;
  for (const Path& file : find_event_files(path)) attempts.push_back(read_attempt(file, keep));
  if (std::ranges::all_of(attempts, [](const Attempt& attempt) { return attempt.file.good_records == 0; })) {
    const EventFile& file = attempts.front().file;
    fail(Place::in(display_name(file.path)),
         "{}; looked for TensorBoard event records, each a length and a payload with their CRC-32C checksums",
         file.end == FileEnd::Clean ? "the file is empty" : "the file does not open with a whole record");
  }
  std::ranges::stable_sort(attempts, {},
                           [](const Attempt& a) { return std::tuple(a.created(), a.first_event); });

  Scalars scalars;
  for (Attempt& attempt : attempts) merge_into(scalars, attempt);
  for (auto& [tag, series] : scalars.by_tag) keep_newest(series);
  return scalars;
}

}  // namespace rankcast
