#pragma once

#include <fmt/compile.h>

#include <cmath>
#include <ostream>
#include <string_view>

#include "scenario/expectation.hpp"

namespace filterbench::host {

/// Rows that start with a cell's labels. Numbers read back exactly, and one that is undefined is left empty.
class CsvWriter {
 public:
  explicit CsvWriter(std::ostream& out) : out_(out) {}

  void row(const Labels& labels, const auto&... cells) {
    line_.clear();
    put(labels);
    (put(cells), ...);
    line_[line_.size() - 1] = '\n';
    out_.write(line_.data(), static_cast<std::streamsize>(line_.size()));
  }

 private:
  void put(int value) { fmt::format_to(fmt::appender(line_), FMT_COMPILE("{},"), value); }

  void put(double value) {
    if (!std::isnan(value)) fmt::format_to(fmt::appender(line_), FMT_COMPILE("{}"), value);
    line_.push_back(',');
  }

  void put(std::string_view text) {
    const bool quoted = text.find_first_of(",;\"\n\r") != std::string_view::npos;
    if (quoted) line_.push_back('"');
    if (text.find_first_of("=+-@") == 0) line_.push_back('\'');  // or a spreadsheet would run it as a formula
    for (const char letter : text) {
      if (letter == '"') line_.push_back('"');
      line_.push_back(letter);
    }
    if (quoted) line_.push_back('"');
    line_.push_back(',');
  }

  template <std::ranges::range List>
    requires(!std::convertible_to<List, std::string_view>)
  void put(const List& cells) {
    for (const auto& cell : cells) put(cell);
  }

  std::ostream& out_;
  fmt::memory_buffer line_;
};

}  // namespace filterbench::host
