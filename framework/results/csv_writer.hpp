#pragma once

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>
#include <ostream>
#include <string_view>

namespace filterbench::host {

/// Rows of CSV. Numbers read back exactly, and one that is undefined is left empty.
class CsvWriter {
 public:
  /// Cells that are written often, and so are formatted once.
  struct Cells {
    std::string text;
  };

  explicit CsvWriter(std::ostream& out) : out_(out) {}
  CsvWriter(const CsvWriter&) = delete;
  CsvWriter& operator=(const CsvWriter&) = delete;
  ~CsvWriter() { flush(); }

  /// The text of some cells, each with its comma.
  static std::string opening(const auto&... cells) {
    Text text;
    (put(text, cells), ...);
    return fmt::to_string(text);
  }

  /// Every row from now on starts with these cells.
  void start_rows_with(const auto&... cells) {
    opening_.clear();
    (put(opening_, cells), ...);
  }

  void row(const auto&... cells) {
    append(rows_, {opening_.data(), opening_.size()});
    (put(rows_, cells), ...);
    rows_[rows_.size() - 1] = '\n';
    if (rows_.size() > 1 << 17) flush();
  }

 private:
  using Text = fmt::memory_buffer;

  void flush() {
    out_.write(rows_.data(), static_cast<std::streamsize>(rows_.size()));
    rows_.clear();
  }

  /// `write` is given room for at most `size` characters, and returns where it has ended.
  static void append(Text& text, std::size_t size, auto write) {
    const std::size_t used = text.size();
    text.resize(used + size);
    text.resize(write(text.data() + used) - text.data());
  }

  static void append(Text& text, std::string_view more) {
    append(text, more.size(), [&](char* end) { return std::ranges::copy(more, end).out; });
  }

  static void put(Text& text, const Cells& cells) { append(text, cells.text); }

  static void put(Text& text, int value) {
    append(text, 16, [&](char* end) { return fmt::format_to(end, FMT_COMPILE("{},"), value); });
  }

  static void put(Text& text, double value) {
    if (!std::isnan(value))
      append(text, 32, [&](char* end) { return fmt::format_to(end, FMT_COMPILE("{}"), value); });
    text.push_back(',');
  }

  static void put(Text& text, std::string_view cell) {
    const bool quoted = cell.find_first_of(",;\"\n\r") != std::string_view::npos;
    if (quoted) text.push_back('"');
    if (cell.find_first_of("=+-@") == 0) text.push_back('\'');  // or a spreadsheet would run it as a formula
    for (const char letter : cell) {
      if (letter == '"') text.push_back('"');
      text.push_back(letter);
    }
    if (quoted) text.push_back('"');
    text.push_back(',');
  }

  template <std::ranges::range List>
    requires(!std::convertible_to<List, std::string_view>)
  static void put(Text& text, const List& cells) {
    for (const auto& cell : cells) put(text, cell);
  }

  std::ostream& out_;
  Text opening_, rows_;
};

}  // namespace filterbench::host
