#include "csv.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/tokenizer.hpp>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "document.hpp"
#include "timestamps.hpp"

namespace filterbench::host {
namespace {

using Cells = std::vector<std::string>;

/// Yields the records of a text. A record is a line, or several if a quoted cell holds a line break.
class Records {
 public:
  explicit Records(std::string_view text) : rest_(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0)) {}

  bool next() {
    if (rest_.empty()) return false;
    line_ = next_line_++;
    std::size_t end = 0;
    for (; end < rest_.size() && rest_[end] != '\n' && rest_[end] != '\r'; ++end) {
      const bool opens_cell =
          rest_[end] == '"' &&
          (end == 0 || std::string_view(",;\t|\"").find(rest_[end - 1]) != std::string_view::npos);
      const std::size_t close = opens_cell ? rest_.find('"', end + 1) : std::string_view::npos;
      if (close == std::string_view::npos) continue;
      next_line_ += static_cast<int>(std::count(&rest_[end], &rest_[close], '\n'));
      end = close;
    }
    text_ = rest_.substr(0, end);
    rest_.remove_prefix(std::min(rest_.size(), end + (rest_.substr(end).starts_with("\r\n") ? 2 : 1)));
    return true;
  }

  void split(char separator, Cells& cells) const {
    using Separator = boost::escaped_list_separator<char>;
    const boost::tokenizer<Separator, const char*> tokens(text_.begin(), text_.end(),
                                                          Separator('\0', separator, '"'));
    cells.clear();
    for (const std::string& cell : tokens)
      cells.push_back(boost::trim_copy_if(cell, [](char c) { return c == ' ' || c == '\t'; }));
  }

  [[nodiscard]] int line() const { return line_; }
  [[nodiscard]] std::string_view text() const { return text_; }

 private:
  std::string_view rest_, text_;
  int line_ = 0, next_line_ = 1;
};

bool is_gap(const std::string& cell) {
  return cell.empty() || std::ranges::any_of(std::array{"NA", "N/A", "#N/A", "NaN", "null", "None"},
                                             [&](const char* gap) { return boost::iequals(cell, gap); });
}

/// A spreadsheet's error in the first column starts with # too, and its row must not vanish.
bool is_remark(std::string_view record) {
  constexpr std::array errors{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"};
  return record.starts_with('#') &&
         std::ranges::none_of(errors, [&](const char* error) { return record.starts_with(error); });
}

/// Drops a typeset minus sign, and thousands separators that cannot be a decimal mark.
std::string without_typography(std::string cell) {
  boost::replace_first(cell, "\u2212", "-");
  for (const char* space : {"\u00A0", "\u202F", "'"}) boost::replace_all(cell, space, " ");
  const std::size_t first = cell.find_first_of(" .,");
  if (first == std::string::npos || (cell[first] != ' ' && first == cell.find_last_of(".,"))) return cell;
  std::string digits;
  for (std::size_t i = 0; i < cell.size(); ++i) {
    if (cell[i] != cell[first]) {
      digits += cell[i];
    } else if (std::min(cell.find_first_not_of("0123456789", i + 1), cell.size()) != i + 4) {
      return cell;
    }
  }
  return digits;
}

class CsvReader {
 public:
  CsvReader(const std::filesystem::path& file, const std::vector<CsvColumn>& wanted,
            const CsvDialect& dialect)
      : file_(file.string()),
        text_(read_text(file)),
        records_(text_),
        wanted_(wanted),
        dialect_(dialect),
        decimal_(dialect.decimal) {}

  CsvTable read() {
    find_header();
    CsvTable table{std::vector<std::vector<double>>(wanted_.size()), {}};
    std::size_t filled_rows = 0;
    int blank_line = 0;
    for (Cells cells; records_.next();) {
      if (is_remark(records_.text())) continue;
      records_.split(separator_, cells);
      const bool empty = std::ranges::all_of(cells, &std::string::empty);
      const bool blank = empty && cells.size() <= 1 && records_.text().find('"') == std::string_view::npos;
      if (blank && blank_line == 0) blank_line = records_.line();
      if (blank || (empty && !all_cells_may_be_empty())) continue;
      if (blank_line != 0 && header_.size() == 1) {
        fail(blank_line,
             "is blank, which in a file of one column could be a gap or padding; write NA for a gap, or "
             "delete the line");
      }
      add_row(cells, table);
      if (!empty) filled_rows = table.lines.size();
    }
    if (timestamps_) take_timestamps(table);
    table.lines.resize(filled_rows);
    for (auto& column : table.columns) column.resize(filled_rows);
    if (filled_rows == 0) throw BadInput(file_ + ": has no rows below its header");
    if (decimal_ == 0 && !doubt_.empty()) throw BadInput(doubt_);
    return table;
  }

 private:
  static constexpr int most_title_lines = 200;

  [[noreturn]] void fail(int line, const std::string& problem) const {
    throw BadInput(fmt::format("{}, line {}: {}", file_, line, problem));
  }

  /// The cells that carry this name; one in the same letter case is preferred.
  static std::vector<std::size_t> find_column(const Cells& header, const std::string& name) {
    std::vector<std::size_t> exact, loose;
    for (std::size_t i = 0; i < header.size(); ++i) {
      if (boost::iequals(header[i], name)) (header[i] == name ? exact : loose).push_back(i);
    }
    return exact.empty() ? loose : exact;
  }

  /// The header is the first line that names every column, under any separator.
  void find_header() {
    std::pair<std::ptrdiff_t, std::size_t> best{-1, 0};
    int header_line = 1;
    for (Cells cells;
         best.first < std::ssize(wanted_) && records_.line() < most_title_lines && records_.next();) {
      for (const char separator : {';', '\t', ',', '|'}) {
        records_.split(separator, cells);
        if (!cells.empty()) boost::trim_left_if(cells[0], [](char c) { return c == '#' || c == ' '; });
        const auto found = std::ranges::count_if(
            wanted_, [&](const CsvColumn& column) { return !find_column(cells, column.name).empty(); });
        if (std::pair(found, cells.size()) <= best) continue;
        best = {found, cells.size()};
        header_ = cells, separator_ = separator, header_line = records_.line();
      }
    }
    std::vector<std::string> problems;
    for (const CsvColumn& column : wanted_) {
      const auto matches = find_column(header_, column.name);
      if (matches.empty())
        problems.push_back(fmt::format("has no column '{}'; {}", column.name, suggest(column.name, header_)));
      if (matches.size() > 1)
        problems.push_back(fmt::format("has several columns '{}'; rename one", column.name));
      places_.push_back(matches.empty() ? 0 : matches[0]);
    }
    if (header_.empty()) throw BadInput(file_ + ": is empty");
    if (!problems.empty()) fail(header_line, fmt::to_string(fmt::join(problems, " It also ")));
  }

  /// A row of empty cells is a step without data only if the file has nothing else, such as a time, to put
  /// there.
  [[nodiscard]] bool all_cells_may_be_empty() const {
    const auto named = header_.size() - std::ranges::count(header_, "");
    return named <= wanted_.size() && std::ranges::all_of(wanted_, &CsvColumn::may_be_empty);
  }

  /// Words alone, also where every step needs a number, so the row cannot be a step.
  [[nodiscard]] bool gives_units(const Cells& cells) const {
    const auto has_letters = [](const std::string& cell) {
      return cell.find_first_not_of("0123456789+-.,") != std::string::npos;
    };
    bool words_for_numbers = false;
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
      const std::string& cell = cells[places_[i]];
      const auto digits = std::ranges::count_if(cell, [](char c) { return c >= '0' && c <= '9'; });
      if (digits > (has_letters(cell) ? 1 : 0)) return false;  // a unit may have one, as m/s2 has
      words_for_numbers = words_for_numbers || (!wanted_[i].may_be_empty && !is_gap(cell));
    }
    return words_for_numbers && wanted_.size() > 1;
  }

  void add_row(Cells& cells, CsvTable& table) {
    while (cells.size() > header_.size() && cells.back().empty()) cells.pop_back();
    if (cells.size() > header_.size())
      fail(records_.line(), fmt::format("has {} cells, but the header has {}", cells.size(), header_.size()));
    cells.resize(header_.size());
    if (std::exchange(below_header_, false) && gives_units(cells)) return;
    time_.clear();
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
      const std::string& cell = cells[places_[i]];
      if (wanted_[i].is_time) {
        time_.append(time_.empty() || cell.empty() ? "" : " ").append(cell);
      } else {
        table.columns[i].push_back(number(cell, wanted_[i].name));
      }
    }
    if (time_column_ < wanted_.size()) add_time(table);
    table.lines.push_back(records_.line());
  }

  /// The first row decides between numbers and dates. Several columns can only make a date.
  void add_time(CsvTable& table) {
    const std::string& column = wanted_[time_column_].name;
    if (table.lines.empty() &&
        (is_timestamp(time_) || std::ranges::count_if(wanted_, &CsvColumn::is_time) > 1))
      timestamps_.emplace(dialect_.date_order);
    if (!timestamps_)
      return table.columns[time_column_].push_back(
          number(time_, column, ", or every row like 2024-01-31T12:00:00"));
    if (time_.empty())
      fail(records_.line(), fmt::format("column '{}' is empty, but every step needs it", column));
    if (const auto problem = timestamps_->add(time_))
      fail(records_.line(), fmt::format("'{}' in column '{}' {}", time_.substr(0, 40), column, *problem));
  }

  void take_timestamps(CsvTable& table) const {
    if (const auto row = timestamps_->first_ambiguous()) {
      fail(table.lines[*row],
           fmt::format(
               R"(the date in column '{}' could have its day, month or year first; set "date_order" to )"
               R"("dmy", "mdy" or "ymd" beside "file")",
               wanted_[time_column_].name));
    }
    for (const double seconds : timestamps_->seconds())
      table.columns[time_column_].push_back(seconds / dialect_.time_unit);
  }

  double number(const std::string& cell, const std::string& column,
                const char* otherwise = ", or leave a gap empty") {
    const std::size_t start = cell.starts_with('+') ? 1 : 0, mark = cell.find_first_of(".,");
    digits_.assign(cell, start);
    if (mark != std::string::npos) digits_[mark - start] = '.';
    double value = 0;
    const char* end = digits_.data() + digits_.size();
    if (const auto parsed = std::from_chars(digits_.data(), end, value);
        parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(value)) {
      if (is_gap(cell)) return std::numeric_limits<double>::quiet_NaN();
      if (const std::string plain = without_typography(cell); plain != cell)
        return number(plain, column, otherwise);
      fail(records_.line(), fmt::format("'{}' in column '{}' is not a number; write it like 1234.5{}",
                                        cell.substr(0, 40), column, otherwise));
    }
    if (mark != std::string::npos) note_decimal_mark(cell, mark, column);
    return value;
  }

  /// 1,234 is a decimal or a thousand, and so is 1.234 among semicolons. Some other number must settle it.
  void note_decimal_mark(const std::string& cell, std::size_t mark, const std::string& column) {
    const std::size_t first = cell.find_first_not_of("+-");
    const bool may_group = cell.size() == mark + 4 && mark > first && mark <= first + 3 &&
                           cell[first] != '0' &&
                           (cell[mark] == ',' || (separator_ == ';' && header_.size() > 1));
    if (!may_group && decimal_ == 0) decimal_ = cell[mark];
    if (decimal_ == 0 && doubt_.empty()) {
      doubted_mark_ = cell[mark];
      doubt_ = fmt::format(
          R"({}, line {}: '{}' in column '{}' could be a decimal or thousands; remove any thousands separators, or set "decimal": "{}" beside "file")",
          file_, records_.line(), cell, column, cell[mark]);
    }
    if (decimal_ != 0 && doubted_mark_ != 0 && doubted_mark_ != decimal_) throw BadInput(doubt_);
    if (decimal_ != 0 && cell[mark] != decimal_) {
      fail(records_.line(), fmt::format("'{}' in column '{}' does not use the file's decimal mark '{}'; "
                                        "remove any thousands separators",
                                        cell, column, decimal_));
    }
  }

  std::string file_, text_;
  Records records_;
  const std::vector<CsvColumn>& wanted_;
  std::size_t time_column_ = std::ranges::find_if(wanted_, &CsvColumn::is_time) - wanted_.begin();
  const CsvDialect& dialect_;
  std::optional<Timestamps> timestamps_;
  Cells header_;
  std::vector<std::size_t> places_;
  char separator_ = ',', decimal_, doubted_mark_ = 0;
  bool below_header_ = true;
  std::string doubt_, digits_, time_;
};

}  // namespace

CsvTable read_csv(const std::filesystem::path& file, const std::vector<CsvColumn>& wanted,
                  const CsvDialect& dialect) {
  return CsvReader(file, wanted, dialect).read();
}

}  // namespace filterbench::host
