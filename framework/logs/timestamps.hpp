// Dates and times of day as people and spreadsheets spell them. Whether the day or the month comes first is
// decided by the whole column, and never guessed.
#pragma once

#include <memory>
#include <optional>

#include "csv.hpp"

namespace filterbench::host {

/// Whether a cell is meant as a date or a time of day, and not as a number.
bool is_timestamp(std::string_view cell);

class Timestamps {
 public:
  /// `order` is "ymd", "dmy", "mdy", or empty to tell from the dates.
  explicit Timestamps(const std::string& order);
  ~Timestamps();

  /// Takes the next cell, and returns what is wrong with it, if anything.
  std::optional<std::string> add(std::string_view cell);

  /// The first cell whose time since the first depends on the order, if several orders fit them all.
  [[nodiscard]] std::optional<std::size_t> first_ambiguous() const;

  /// As `TimeKind::dates` has them.
  std::vector<Instant> take() { return std::move(readings_[0].instants); }

  class Parser;

 private:
  /// The column as read in one order.
  struct Reading {
    std::string_view order;
    std::vector<Instant> instants{};
  };

  void follow_midnight(Instant clock);

  std::unique_ptr<Parser> parser_;
  std::vector<Reading> readings_;
  bool has_date_ = false, has_zone_ = false;
  Instant last_clock_ = 0;  ///< for times of day without a date, as is the next
  int midnights_ = 0;
};

}  // namespace filterbench::host
