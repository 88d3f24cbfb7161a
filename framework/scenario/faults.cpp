#include "faults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <numeric>
#include <utility>

namespace filterbench::host {
namespace {

constexpr std::size_t most_lines = 200;

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j]));
      diagonal = std::exchange(row[j + 1], std::min({row[j] + 1, row[j + 1] + 1, diagonal + (same ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

Place Place::operator/(const std::string& key) const {
  Place inner = *this;
  inner.pointer_ += "/" + boost::replace_all_copy(boost::replace_all_copy(key, "~", "~0"), "/", "~1");
  while (redirects_.contains(inner.pointer_)) inner.pointer_ = redirects_.at(inner.pointer_);
  return inner;
}

void Faults::add(const Place& place, const std::string& problem) { add({place.pointer(), problem}); }

void Faults::add(const Fault& fault) {
  ++count_;
  if (faults_.size() <= most_lines && std::ranges::count(faults_, fault) == 0) faults_.push_back(fault);
}

void Faults::raise(const std::string& source) const {
  if (faults_.empty()) return;
  std::vector<std::string> lines;
  for (const auto& [pointer, problem] : faults_)
    lines.push_back(fmt::format("{}: {}{}{}", source, pointer, pointer.empty() ? "" : ": ", problem));
  if (lines.size() > most_lines) lines.back() = source + ": further faults are not listed";
  throw BadInput(fmt::to_string(fmt::join(lines, "\n")));
}

std::string suggest(const std::string& word, std::span<const std::string> known) {
  if (known.empty()) return "none is allowed here";
  const auto distance =
      [&](const std::string& other) {  // Among equally near words, prefer one with the same first letter.
        return std::pair(edit_distance(word.substr(0, 100), other), word.substr(0, 1) != other.substr(0, 1));
      };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (2 * distance(nearest).first <= std::max(word.size(), nearest.size()))
    return fmt::format("did you mean '{}'?", nearest);
  return fmt::format("choose from {}", fmt::join(known, ", "));
}

}  // namespace filterbench::host
