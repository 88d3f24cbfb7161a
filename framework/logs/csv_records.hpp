// The text of a CSV file, taken apart into records and cells.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace filterbench::host {

/// A problem as it is reported, with its file and line.
std::string at_line(std::string_view file, int line, std::string_view problem);

/// As much of a cell as a message shows, in whole characters.
std::string_view excerpt_of(std::string_view cell);

/// Empty, or a word for a missing value.
bool is_gap(std::string_view cell);

/// Such as #DIV/0!, in any language, or the #### of a column that is too narrow.
bool is_spreadsheet_error(std::string_view cell);

/// As a separator it stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';

/// A record is a line, or several if a quoted cell holds a line break. Only a quote that starts a cell and
/// one that ends it enclose anything; any other, as in 12" wheel, is a character like the rest.
class CsvRecords {
 public:
  /// Both must outlive this object and its cells.
  CsvRecords(std::string_view file, std::string_view text);

  /// Moves to the next record, if there is one.
  bool next(char separator);
  /// The same, but takes one line whatever its quotes, as a title or a remark needs.
  bool next_line(char separator);
  [[nodiscard]] bool next_starts_with(char first) const { return rest_.starts_with(first); }

  /// Without their blanks and enclosing quotes.
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }
  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] int line() const { return line_; }
  [[nodiscard]] bool spans_lines() const { return next_line_ > line_ + 1; }
  /// False only where the file stops without a line break.
  [[nodiscard]] bool is_terminated() const { return is_terminated_; }

  [[nodiscard]] std::string message(int line, std::string_view problem) const {
    return at_line(file_, line, problem);
  }
  [[noreturn]] void fail(int line, std::string_view problem) const;
  [[noreturn]] void fail(std::string_view problem) const { fail(line_, problem); }
  /// The problem follows the cell and its column.
  [[noreturn]] void fail(std::string_view cell, std::string_view column, std::string_view problem) const;

 private:
  bool take_record(std::string_view within, char separator);
  std::size_t take_cell(std::string_view text, char separator);

  std::string_view file_, rest_, text_;
  std::vector<std::string_view> cells_;
  int line_ = 0, next_line_ = 1;
  bool is_terminated_ = true;
};

}  // namespace filterbench::host
