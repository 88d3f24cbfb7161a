// Dates and times of day as people and spreadsheets spell them. Whether the day or the month comes first is
// decided by the whole column, and never guessed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace filterbench::host {

/// Whether a cell is meant as a date or a time of day, and not as a number.
bool is_timestamp(std::string_view cell);

class Timestamps {
 public:
  /// `order` is "ymd", "dmy", "mdy", or empty to tell from the dates.
  explicit Timestamps(const std::string& order);

  /// Takes the next cell, and returns what is wrong with it, if anything.
  std::optional<std::string> add(std::string_view cell);

  /// The first cell whose time depends on the order, if several orders fit them all.
  [[nodiscard]] std::optional<std::size_t> first_ambiguous() const;

  /// Since the first cell.
  [[nodiscard]] const std::vector<double>& seconds() const { return readings_[0].seconds; }

 private:
  /// The column as read in one order.
  struct Reading {
    std::string_view order;
    std::vector<double> seconds{};
    std::int64_t origin = 0;
  };

  void follow_midnight(std::int64_t clock);

  std::vector<Reading> readings_;
  bool has_date_ = false, has_zone_ = false;
  double first_fraction_ = 0;
  std::int64_t last_clock_ = 0, midnights_ = 0;  ///< for times of day without a date
};

}  // namespace filterbench::host
