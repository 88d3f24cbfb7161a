#pragma once

#include <fmt/compile.h>

#include <cmath>
#include <ostream>
#include <string_view>

namespace filterbench::host {

/// Rows of CSV. Numbers read back exactly, and one that is undefined is left empty.
class CsvWriter {
 public:
  explicit CsvWriter(std::ostream& out) : out_(out) {}

  /// The text of some cells, each with its comma.
  static std::string opening(const auto&... cells) {
    fmt::memory_buffer line;
    (put(line, cells), ...);
    return fmt::to_string(line);
  }

  /// Every row from now on starts with these cells.
  void start_rows_with(const auto&... cells) { opening_ = opening(cells...); }

  void row(const auto&... cells) {
    line_.clear();
    line_.append(opening_);
    (put(line_, cells), ...);
    line_[line_.size() - 1] = '\n';
    out_.write(line_.data(), static_cast<std::streamsize>(line_.size()));
  }

 private:
  using Line = fmt::memory_buffer;

  static void put(Line& line, int value) { fmt::format_to(fmt::appender(line), FMT_COMPILE("{},"), value); }

  static void put(Line& line, double value) {
    if (!std::isnan(value)) fmt::format_to(fmt::appender(line), FMT_COMPILE("{}"), value);
    line.push_back(',');
  }

  static void put(Line& line, std::string_view text) {
    const bool quoted = text.find_first_of(",;\"\n\r") != std::string_view::npos;
    if (quoted) line.push_back('"');
    if (text.find_first_of("=+-@") == 0) line.push_back('\'');  // or a spreadsheet would run it as a formula
    for (const char letter : text) {
      if (letter == '"') line.push_back('"');
      line.push_back(letter);
    }
    if (quoted) line.push_back('"');
    line.push_back(',');
  }

  template <std::ranges::range List>
    requires(!std::convertible_to<List, std::string_view>)
  static void put(Line& line, const List& cells) {
    for (const auto& cell : cells) put(line, cell);
  }

  std::ostream& out_;
  std::string opening_;
  Line line_;
};

}  // namespace filterbench::host
