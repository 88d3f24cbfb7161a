#include "recording.hpp"

#include <fmt/format.h>
#include <glob.h>

#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "csv_records.hpp"
#include "joining.hpp"

namespace filterbench::host {
namespace {

/// In the order of their bytes, whatever the locale, and relative to `folder`.
std::vector<std::string> paths_matching(const std::string& pattern, const std::filesystem::path& folder,
                                        bool want_folders) {
  std::string start = std::filesystem::path(pattern).is_absolute() ? "" : (folder / "").string();
  const std::size_t skipped = start.size();
  for (const char* special : {"\\", "*", "?", "["})
    boost::replace_all(start, special, std::string("\\") + special);
  glob_t found{};
  glob((start + pattern).c_str(), GLOB_MARK | GLOB_NOSORT, nullptr, &found);
  std::vector<std::string> paths;
  for (const std::string_view path : std::span(found.gl_pathv, found.gl_pathc)) {
    if (path.ends_with('/') == want_folders && path.size() > skipped)
      paths.emplace_back(path.substr(skipped, path.size() - skipped - (want_folders ? 1 : 0)));
  }
  globfree(&found);
  std::ranges::sort(paths);
  return paths;
}

std::vector<std::string> episode_names(const LogSpec& log, const std::filesystem::path& folder,
                                       const Place& place, Faults& faults) {
  if (log.episodes.empty()) return {""};
  const bool are_folders = !log.files[0].name.empty();
  std::vector<std::string> names;
  std::set<std::filesystem::path> seen;
  for (const std::string& pattern : log.episodes) {
    const std::vector<std::string> found = paths_matching(pattern, folder, are_folders);
    if (found.empty()) {
      faults.add(place,
                 fmt::format("'{}' matches no {}", (folder / pattern).string(),
                             are_folders ? R"(folder; to match files, leave out "files" and "file")"
                                         : R"(file; to match folders, name the "files" that each holds)"));
    }
    for (const std::string& name : found) {
      std::error_code unreadable;  // reading will say why
      if (const auto real = canonical(folder / name, unreadable); unreadable || seen.insert(real).second) {
        names.push_back(name);
      } else {
        faults.add(place, fmt::format("matches '{}' twice, which would narrow the error bars", name));
      }
    }
  }
  return names;
}

std::string counted(std::size_t number, const char* noun) {
  return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
}

/// How many rows, over what span and at what usual interval.
std::string synopsis_of(const RecordedEpisode& episode, const LogSpec& log, int remarks) {
  std::vector<std::string> parts;
  for (std::size_t f = 0; f < log.files.size(); ++f) {
    const std::string& name = log.files[f].name;
    parts.push_back(
        fmt::format("{} of {}", counted(episode.files[f].lines.size(), "row"),
                    name.empty() ? episode.name : (std::filesystem::path(episode.name) / name).string()));
  }
  std::string text = fmt::format("read {}", fmt::join(parts, ", "));
  if (parts.size() > 1) text += ": " + counted(episode.steps + 1, "step");
  if (episode.times.empty()) text += ", without times, so one step of the model's dt each";
  if (episode.usual_interval > 0) {
    const bool is_plain = std::ranges::all_of(episode.files, &RecordedFile::has_plain_times);
    const std::string unit = is_plain ? "" : " " + log.time_unit;
    text += fmt::format(", over a span of {:.6g}{} from t = {:.12g}, at a usual interval of {:.6g}{}",
                        episode.times.back() - episode.times[0], unit, episode.times[0],
                        episode.usual_interval, unit);
  }
  return remarks == 0 ? text : fmt::format("{}; skipped {}", text, counted(remarks, "remark"));
}

/// Nothing after a fault.
std::optional<RecordedEpisode> read_episode(const LogSpec& log, const std::string& name,
                                            const std::filesystem::path& folder, const Place& place,
                                            std::string& synopsis, Faults& faults) {
  std::vector<LogFile> files;
  const Place* blamed = &place;
  try {
    for (const FileSpec& spec : log.files) {
      blamed = spec.name.empty() ? &place : &spec.place;
      files.push_back(read_log_file(spec.name.empty() ? folder / name : folder / name / spec.name, spec,
                                    log.names_time_unit));
    }
    if (files.size() > 1) blamed = &place;
    const auto is_plain = [](const LogFile& file) { return file.time_kind == TimeKind::plain; };
    const bool all_plain = std::ranges::all_of(files, is_plain);
    int remarks = 0;
    for (LogFile& file : files) {
      // Beside stamps, every digit counts.
      if (is_plain(file) && !all_plain) file = read_log_file(file.path, *file.spec, false, true);
      remarks += file.remarks;
      faults.notes.insert(faults.notes.end(), file.notes.begin(), file.notes.end());
    }
    RecordedEpisode episode = join_files(std::move(files));
    episode.name = name;
    synopsis = synopsis_of(episode, log, remarks);
    return episode;
  } catch (const BadInput& error) {
    faults.add(*blamed, error.what());
    return std::nullopt;
  }
}

}  // namespace

std::string RecordedEpisode::at_step(int step, const std::string& problem) const {
  const auto has_it = [&](const LogSeries& one) {
    const std::vector<int>& own = files[one.file].steps;
    return one.times.empty() && (own.empty() || std::ranges::binary_search(own, step));
  };
  const auto found = std::ranges::find_if(series, has_it);
  return at_step(found != series.end() ? *found : series[0], step, problem);
}

std::string RecordedEpisode::at_step(const LogSeries& of, int step, const std::string& problem) const {
  const RecordedFile& file = files[of.file];
  const auto row =
      file.steps.empty() ? step : std::ranges::upper_bound(file.steps, step) - file.steps.begin() - 1;
  return at_line(file.path, file.lines[std::clamp<std::ptrdiff_t>(row, 0, std::ssize(file.lines) - 1)],
                 problem);
}

double Recording::usual_steps() const {
  double total = 0;
  for (const RecordedEpisode& one : episodes) total += one.steps;
  return total / size();
}

std::vector<int> Recording::block_edges(int index) const {
  constexpr std::size_t fewest_steps = 4;
  const std::size_t count = episode(index).steps + 1,
                    blocks = std::clamp<std::size_t>(count / fewest_steps, 1, most_blocks(episodes.size()));
  std::vector<int> edges{0};
  for (std::size_t block = 1; block <= blocks; ++block)
    edges.push_back(static_cast<int>(block * count / blocks) - 1);
  return edges;
}

std::optional<Recording> read_recording(const Json& data, const Place& place,
                                        const std::filesystem::path& folder, Faults& faults) {
  constexpr std::size_t most_described = 8;
  const int before = faults.count();
  const auto log = read_log_spec(data, place, faults);
  if (!log) return std::nullopt;
  const std::vector<std::string> names = episode_names(*log, folder, place / "episodes", faults);
  Recording recording;
  for (std::size_t e = 0; e < names.size() && faults.count() == before; ++e) {
    std::string synopsis;
    auto episode = read_episode(*log, names[e], folder, place, synopsis, faults);
    if (!episode) break;
    recording.episodes.push_back(std::move(*episode));
    if (e < most_described)
      faults.notes.push_back(log->episodes.empty() ? synopsis : fmt::format("episode {}: {}", e, synopsis));
  }
  if (faults.count() > before) return std::nullopt;
  if (names.size() > most_described)
    faults.notes.push_back(fmt::format("read {} episodes in all, which run.json lists", names.size()));
  return recording;
}

}  // namespace filterbench::host
