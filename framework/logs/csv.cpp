#include "csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <utility>

#include "csv_header.hpp"
#include "csv_times.hpp"
#include "cut_cell.hpp"
#include "scenario/document.hpp"

namespace filterbench::host {
namespace {

using Cells = std::span<const std::string_view>;

bool has_any(std::string_view cell, std::string_view characters) {
  return cell.find_first_of(characters) != std::string_view::npos;
}

bool has_only(std::string_view cell, std::string_view characters) {
  return cell.find_first_not_of(characters) == std::string_view::npos;
}

/// The number of cells up to the last that is not empty.
std::size_t filled_width(const auto& cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

/// Decides which records are rows, and hands their cells to the readers of numbers and times.
class CsvReader {
 public:
  CsvReader(std::string_view file, std::string_view text, const std::vector<CsvColumn>& wanted,
            const CsvDialect& dialect)
      : file_(file),
        text_(text),
        records_(file_, text_),
        header_(wanted.empty() ? find_header_of_numbers(records_) : find_header(records_, wanted)),
        wanted_(wanted),
        numbers_(records_, dialect.decimal, header_.separator == ';' && header_.names.size() > 1),
        times_(time_columns(), dialect, records_, numbers_) {
    for (const std::size_t place : wanted.empty() ? header_.places : std::vector<std::size_t>()) {
      const std::string& name = header_.names[place];
      wanted_.push_back({name, false});
      table_.headings.push_back(numbers_.read(looks_like_number(name) ? name : "", name));
    }
    for (const CsvColumn& column : wanted_) table_.names.push_back(column.name);
    table_.columns.resize(wanted_.size());
  }

  CsvTable read() {
    if (header_.names.empty()) throw BadInput(fmt::format("{}: is empty", file_));
    std::size_t filled_rows = 0;
    int blank_line = 0;
    while (next_record()) {
      const bool empty = filled_width(records_.cells()) == 0;
      const bool blank = empty && records_.cells().size() == 1 && !has_any(records_.text(), "\"");
      if (blank && blank_line == 0) blank_line = records_.line();
      if (blank || (empty && !all_cells_may_be_empty())) continue;
      if (blank_line != 0 && header_.names.size() == 1) {
        records_.fail(
            blank_line,
            "is blank, which in a file of one column could be a gap or padding; write NA for a gap, or "
            "delete the line");
      }
      if (below_header_ && header_.is_absent) check_first_row();
      if (std::exchange(below_header_, false) && gives_units()) continue;
      if (!empty) check_width(), check_quotes(), check_summary(), check_end();
      add_row();
      if (!empty) filled_rows = table_.lines.size();
    }
    if (filled_rows == 0) throw BadInput(fmt::format("{}: has no rows below its header", file_));
    table_.time_kind = times_.kind();
    table_.times = times_.finish(table_.lines);
    numbers_.finish();
    table_.lines.resize(filled_rows);
    for (auto& column : table_.columns) column.resize(std::min(column.size(), filled_rows));
    return std::move(table_);
  }

 private:
  [[nodiscard]] std::vector<std::string> time_columns() const {
    std::vector<std::string> names;
    for (const CsvColumn& column : wanted_) {
      if (column.is_time) names.push_back(column.name);
    }
    return names;
  }

  [[nodiscard]] std::string_view wanted_cell(std::size_t column) const {
    const std::size_t place = header_.places[column];
    return place < records_.cells().size() ? records_.cells()[place] : "";
  }

  /// Skips remarks.
  bool next_record() {
    while (records_.next_starts_with('#')) {
      records_.next_line(header_.separator);
      if (!is_remark()) return true;
      ++table_.remarks;
    }
    return records_.next(header_.separator);
  }

  /// Of a line that starts with #, as a spreadsheet's error or a label such as #1 does too.
  [[nodiscard]] bool is_remark() const {
    const Cells cells = records_.cells();
    const std::string_view first = cells[0];
    const bool has_every_column = cells.size() >= width_;
    if (is_spreadsheet_error(first)) return first.ends_with('#') && !has_every_column;
    const std::string_view start = header_.separator == blanks ? records_.text() : first;
    const std::size_t after_hashes = start.find_first_not_of('#');
    if (!has_every_column || (after_hashes < start.size() && has_any(start.substr(after_hashes, 1), " \t")))
      return true;
    const auto is_value = [](std::string_view cell) {
      return has_any(cell, "0123456789") && has_only(cell, "0123456789+-.,:/ eETZ");
    };
    const bool is_code = has_any(first, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") &&
                         !has_any(first, " abcdfghijklmnopqrstuvwxyz");
    if (is_code || std::ranges::any_of(cells.subspan(1), is_value)) {
      records_.fail(
          fmt::format("starts with '{}' and could be a row or a remark; put that cell in quotes for a "
                      "row, or a space after the # for a remark",
                      excerpt_of(first)));
    }
    return true;
  }

  /// A row of empty cells is a step without data only if the file has nothing else, such as a time, to put
  /// there.
  [[nodiscard]] bool all_cells_may_be_empty() const {
    const auto named = header_.names.size() - std::ranges::count(header_.names, "");
    return named <= wanted_.size() && std::ranges::all_of(wanted_, &CsvColumn::may_be_empty);
  }

  /// Words alone, also where every step needs a number, so the row cannot be a step.
  [[nodiscard]] bool gives_units() const {
    bool words_for_numbers = false;
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
      const std::string_view cell = wanted_cell(i);
      const auto digits = std::ranges::count_if(cell, [](char c) { return c >= '0' && c <= '9'; });
      const bool may_have_digit = !has_only(cell.substr(0, 1), "0123456789+-.,") || cell.starts_with("1/");
      if (digits > (may_have_digit ? 1 : 0) || is_spreadsheet_error(cell)) return false;  // as m/s2 has
      words_for_numbers = words_for_numbers || (!wanted_[i].may_be_empty && !is_gap(cell));
    }
    return words_for_numbers && wanted_.size() > 1;
  }

  [[nodiscard]] const char* model_row() const { return header_.is_absent ? "the first row" : "the header"; }

  /// A header of numbers, as pandas writes for columns without names, would pass for a row.
  void check_first_row() {
    const Cells cells = records_.cells();
    const std::size_t first = cells[0].empty() ? 1 : 0;
    for (std::size_t i = first; i < cells.size(); ++i) {
      if (cells[i] != std::to_string(i - first)) return;
    }
    if (cells.size() > 1) {
      table_.notes.push_back(records_.message(
          records_.line(),
          R"(is read as a row; if it is a header, give the columns by these names, as in "1")"));
    }
  }

  /// Nothing tells which cell of a row is missing or extra. Empty cells may follow the last column, but an
  /// extra cell hides behind them unless every row has as many.
  void check_width() {
    const Cells cells = records_.cells();
    if (cells.size() < width_) {
      records_.fail(fmt::format("has {} of {}'s {} cells; {}", cells.size(), model_row(), width_,
                                records_.is_terminated()
                                    ? "keep the separator of each empty cell, or start a remark with #"
                                    : "the file seems to be cut short, so complete or delete the line"));
    }
    constexpr const char* remedy = "put a cell that holds the separator in quotes, or remove the extra one";
    if (filled_width(cells) > header_.names.size())
      records_.fail(
          fmt::format("has {} cells, but {} has {}; {}", filled_width(cells), model_row(), width_, remedy));
    if (first_row_.first == 0) first_row_ = {records_.line(), cells.size()};
    if (const auto [line, size] = first_row_;
        cells.size() != size && std::max(cells.size(), size) > header_.names.size())
      records_.fail(fmt::format("has {} cells, but line {} has {}; {}", cells.size(), line, size, remedy));
  }

  /// Two stray quotes, such as ditto marks, would make one cell of all the rows between them.
  void check_quotes() const {
    if (!records_.spans_lines() || width_ < 2) return;
    const std::string_view text = records_.text();
    const auto is_row = [&](std::string_view line) {
      return std::cmp_greater_equal(std::ranges::count(line, header_.separator) + 1, width_);
    };
    if (is_row(text.substr(0, text.find_first_of("\r\n"))) && is_row(text.substr(text.find_last_of("\r\n"))))
      records_.fail(
          R"(opens a quote that runs on into another row; close it, or write a lone quote as """")");
  }

  /// A spreadsheet's summary below numbered or dated rows would pass for one more step.
  void check_summary() {
    constexpr std::array<std::string_view, 6> labels{"total", "totals", "grand total",
                                                     "sum",   "mean",   "average"};
    const std::string_view first = records_.cells()[0];
    const bool starts_with_digit = !first.empty() && first[0] >= '0' && first[0] <= '9';
    if (!std::exchange(below_numbered_row_, starts_with_digit) || starts_with_digit) return;
    const std::string_view label = first.substr(0, first.find(':'));
    if (std::ranges::any_of(labels, [&](std::string_view word) { return boost::iequals(label, word); }))
      records_.fail(fmt::format("'{}' starts a summary, not a step; delete the line", label));
  }

  /// Looks for a cut in the file's last cell, if that is one to be read.
  void check_end() {
    if (!may_end_in_cut_) return;
    const std::string_view cell = records_.cells()[width_ - 1];
    if (records_.is_terminated()) return last_column_.add(cell);
    if (records_.cells().size() > width_) return;
    const Cut cut = last_column_.judge(cell);
    const std::string& column = header_.names[width_ - 1];
    if (cut == Cut::evident) {
      records_.fail(
          cell, column,
          "ends the file with fewer digits than the rows above, so it seems to be cut short; delete the "
          "line, or end it with a line break if it is whole");
    }
    if (cut == Cut::possible) {
      table_.notes.push_back(records_.message(
          records_.line(),
          fmt::format("'{}' in column '{}' ends the file and is shorter than the cells above; it "
                      "is read as it stands, so delete the line if it was cut short",
                      excerpt_of(cell), column)));
    }
  }

  void add_row() {
    time_cells_.clear();
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
      if (wanted_[i].is_time) {
        time_cells_.push_back(wanted_cell(i));
      } else {
        table_.columns[i].push_back(numbers_.read(wanted_cell(i), wanted_[i].name));
      }
    }
    if (!time_cells_.empty()) times_.add(time_cells_);
    table_.lines.push_back(records_.line());
  }

  std::string_view file_, text_;
  CsvRecords records_;
  CsvHeader header_;
  std::vector<CsvColumn> wanted_;
  CsvNumbers numbers_;
  CsvTimes times_;
  CsvTable table_;
  std::size_t width_ = filled_width(header_.names);
  std::pair<int, std::size_t> first_row_;  ///< its line and number of cells
  bool below_header_ = true, below_numbered_row_ = false;
  bool may_end_in_cut_ =
      !text_.ends_with('\n') && !text_.ends_with('"') && std::ranges::count(header_.places, width_ - 1) > 0;
  CellShapes last_column_;
  std::vector<std::string_view> time_cells_;
};

}  // namespace

CsvTable parse_csv(const std::string& file, std::string_view text, const std::vector<CsvColumn>& wanted,
                   const CsvDialect& dialect) {
  return CsvReader(file, text, wanted, dialect).read();
}

CsvTable read_csv(const std::filesystem::path& file, const std::vector<CsvColumn>& wanted,
                  const CsvDialect& dialect) {
  return parse_csv(file, read_text(file), wanted, dialect);
}

}  // namespace filterbench::host
