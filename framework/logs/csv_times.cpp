#include "csv_times.hpp"

#include <fmt/format.h>

namespace filterbench::host {

void CsvTimes::add(std::span<const std::string_view> cells) {
  if (!dialect_.stamps.empty()) return add_stamp(cells);
  if (!dates_ && !times_.empty()) return add_plain(cells[0]);
  joined_.clear();
  for (const std::string_view cell : cells)
    joined_.append(joined_.empty() || cell.empty() ? "" : " ").append(cell);
  if (!dates_ && !starts_dates(joined_)) return add_plain(joined_);
  if (!dates_) dates_.emplace(dialect_.date_order);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].empty())
      records_.fail(fmt::format("column '{}' is empty, but every step needs it", columns_[i]));
  }
  if (const auto problem = dates_->add(joined_)) {
    const bool are_numbers = joined_.find_first_not_of("0123456789 ") == std::string::npos;
    records_.fail(
        joined_, columns_[0],
        *problem + (are_numbers ? R"(, or give the unit of each column of numbers in "stamps")" : ""));
  }
}

/// The first row decides between numbers and dates. Several columns can only make a date.
bool CsvTimes::starts_dates(std::string_view cell) const {
  if (columns_.size() > 1 || !dialect_.date_order.empty()) return true;
  if (!is_timestamp(cell)) return false;
  // A model that counts in minutes or more speaks for dates, and so do fourteen digits that make one.
  if (cell.size() < 14 && cell.find_first_not_of("0123456789") == std::string_view::npos &&
      dialect_.time_unit <= 1) {
    records_.fail(
        cell, columns_[0],
        R"(could be a date or a count; set "date_order": "ymd" beside "file" for a date, or "stamps" )"
        "to the unit of the count");
  }
  return true;
}

void CsvTimes::add_plain(std::string_view cell) {
  const double time = numbers_.read(cell, columns_[0], ", or every row like 2024-01-31T12:00:00");
  if (std::isnan(time))
    records_.fail(fmt::format("column '{}' is empty, but every step needs it", columns_[0]));
  times_.push_back(time);
}

void CsvTimes::add_stamp(std::span<const std::string_view> cells) {
  Instant total = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].empty())
      records_.fail(fmt::format("column '{}' is empty, but every step needs it", columns_[i]));
    const LongNumber stamp =
        numbers_.read_long(cells[i], columns_[i], R"(, or leave out "stamps" for dates)");
    const Instant unit = nanoseconds_in(dialect_.stamps[i]);
    total += static_cast<Instant>(stamp.whole) * unit + stamp.fraction * unit;
  }
  times_.push_back(total);
}

std::vector<Instant> CsvTimes::finish(std::span<const int> lines) {
  if (!dates_) return std::move(times_);
  if (const auto row = dates_->first_ambiguous()) {
    records_.fail(
        lines[*row],
        fmt::format(R"(the date in column '{}' could have its day, month or year first; set "date_order" to )"
                    R"("dmy", "mdy" or "ymd" beside "file")",
                    columns_[0]));
  }
  return dates_->take();
}

}  // namespace filterbench::host
