#include "column_match.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>

#include "system_trial.hpp"

namespace filterbench::host {
namespace {

constexpr std::array role_nouns{"channel", "control", "known input", "state"};

std::vector<std::string> in_lower_case(std::vector<std::string> names) {
  for (std::string& name : names) boost::to_lower(name);
  return names;
}

/// Four headings that differ only in a w, x, y and z say which is which.
void check_quaternion_order(const LogSeries& series, Faults& faults) {
  const std::vector<std::string> headings = in_lower_case(series.headings);
  const std::size_t at = std::ranges::mismatch(headings[0], headings[1]).in1 - headings[0].begin();
  std::string letters;
  for (const std::string& heading : headings) letters += at < heading.size() ? heading[at] : ' ';
  const std::string_view wanted = "wxyz";
  if (letters == wanted || !std::ranges::is_permutation(letters, wanted)) return;
  Json ordered;
  for (const char letter : wanted) ordered.push_back(series.headings[letters.find(letter)]);
  faults.add(series.place, "a quaternion is listed as w, x, y, z; write " + ordered.dump());
}

/// Columns that carry the system's own names, in another order.
void check_list_order(const LogSeries& series, const Space& space, const std::string& label, Faults& faults) {
  const std::vector<std::string> headings = in_lower_case(series.headings),
                                 names = in_lower_case(space.names);
  const std::size_t wrong = std::ranges::mismatch(headings, names).in1 - headings.begin();
  if (wrong == headings.size() || !std::ranges::is_permutation(headings, names)) return;
  faults.add(
      series.place,
      fmt::format(R"(would take the column '{0}' for the {1} '{2}', since {3} has the order [{4}]; list )"
                  R"(them in that order, or say which is which, as in {{"{0}": "{0}", ...}})",
                  series.headings[wrong], role_nouns[series.role], space.names[wrong], label,
                  fmt::join(space.names, ", ")));
}

void match_series(const LogSeries& series, const Space& space, const std::string& label, Faults& faults) {
  const std::vector<int> places = series.name.empty() ? indices(space.size()) : space.find(series.name);
  if (places.empty() && !series.name.empty()) {
    return faults.add(series.place, fmt::format("{} has no such {}; {}", label, role_nouns[series.role],
                                                suggest(series.name, space.names)));
  }
  if (series.role == truth_role && space.is_in_rotation(places[0])) {
    if (places.size() == 3 && series.columns.size() == 4) return check_quaternion_order(series, faults);
    return faults.add(series.place,
                      "is a rotation, which needs the four columns of its quaternion: w, x, y and z");
  }
  if (series.columns.size() != places.size()) {
    std::vector<std::string> names;
    for (const int place : places) names.push_back(space.names[place]);
    return faults.add(series.place,
                      fmt::format("names {} columns, but {} needs {}: [{}]", series.columns.size(), label,
                                  names.size(), fmt::join(names, ", ")));
  }
  if (series.name.empty()) check_list_order(series, space, label, faults);
}

}  // namespace

std::vector<int> match_columns(std::span<const LogSeries> all, ColumnRole role, const Description& system,
                               const std::string& label, Faults& faults) {
  const Space space = space_of(role, system);
  const int before = faults.count();
  std::vector<bool> is_given(space.size());
  for (const LogSeries& series : all) {
    if (series.role == role) match_series(series, space, label, faults);
    if (series.role != role || faults.count() > before) continue;
    for (const int place : series.places_in(space)) {
      if (is_given[place])
        faults.add(series.place, fmt::format("gives {} twice; remove one", space.names[place]));
      is_given[place] = true;
    }
  }
  std::vector<int> given;
  std::vector<std::string> missing;
  for (int i = 0; i < space.size(); ++i) is_given[i] ? given.push_back(i) : missing.push_back(space.names[i]);
  if (missing.empty() || role == truth_role || faults.count() > before) return given;
  const std::string finding = fmt::format("names no column for [{}] of {}", fmt::join(missing, ", "), label);
  if (role == known_role) {
    faults.add(Place() / "data" / role_keys[role], finding + "; every known input needs one");
  } else {
    faults.notes.push_back(fmt::format("/data/{} {}, so {}", role_keys[role], finding,
                                       role == control_role ? "those controls are 0" : "they never report"));
  }
  return given;
}

}  // namespace filterbench::host
