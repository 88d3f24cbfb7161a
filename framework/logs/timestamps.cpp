#include "timestamps.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <utility>

namespace filterbench::host {
namespace {

constexpr std::int64_t seconds_per_day = 86400;
constexpr std::array<std::string_view, 12> month_names{"january",   "february", "march",    "april",
                                                       "may",       "june",     "july",     "august",
                                                       "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> day_names{"monday", "tuesday",  "wednesday", "thursday",
                                                    "friday", "saturday", "sunday"};
constexpr std::array<std::string_view, 7> fillers{"t", "at", "of", "st", "nd", "rd", "th"};

/// A cell taken apart, with the order of its date still open.
class Stamp {
 public:
  explicit Stamp(std::string_view cell) : rest_(cell), valid_(!cell.starts_with('-')) {
    while (!rest_.empty() && valid_) {
      if (is_digit(rest_[0])) {
        read_number();
      } else if (is_letter(rest_[0])) {
        read_word();
      } else if (has_clock_ && (rest_[0] == '+' || rest_[0] == '-')) {
        read_offset();
      } else {
        has_decimal_mark_ = has_decimal_mark_ || rest_[0] == '.' || rest_[0] == ',';
        valid_ = skip(" ,/-.");
      }
    }
  }

  [[nodiscard]] bool has_date() const { return count_ > 0; }
  [[nodiscard]] bool has_zone() const { return has_zone_; }
  [[nodiscard]] double fraction() const { return fraction_; }
  /// 12:30 alone could be hours and minutes, or minutes and seconds.
  [[nodiscard]] bool lacks_seconds() const { return valid_ && has_clock_ && !has_date() && short_clock_; }

  /// Whole seconds since 1970, or since midnight without a date. Empty if the cell does not fit this order.
  [[nodiscard]] std::optional<std::int64_t> seconds(std::string_view order) const {
    if (!valid_) return std::nullopt;
    if (!has_date())
      return has_clock_ && month_ == 0 ? std::optional(days_ * seconds_per_day + clock_ - offset_)
                                       : std::nullopt;
    const auto date = date_in(order);
    if (!date || !date->ok() || clock_ > seconds_per_day || days_ > 0) return std::nullopt;
    return std::chrono::sys_days(*date).time_since_epoch().count() * seconds_per_day + clock_ - offset_;
  }

 private:
  struct Field {
    int value = 0;
    std::size_t digits = 0;
  };

  static bool is_digit(char c) { return c >= '0' && c <= '9'; }
  static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

  bool skip(std::string_view any_of) {
    const bool found = !rest_.empty() && any_of.find(rest_[0]) != std::string_view::npos;
    if (found) rest_.remove_prefix(1);
    return found;
  }

  [[nodiscard]] std::size_t run_of(bool (*belongs)(char)) const {
    return std::ranges::find_if_not(rest_, belongs) - rest_.begin();
  }

  Field take(std::size_t most_digits) {
    Field field{0, std::min(most_digits, run_of(is_digit))};
    valid_ =
        valid_ && std::from_chars(rest_.begin(), rest_.begin() + field.digits, field.value).ec == std::errc();
    rest_.remove_prefix(field.digits);
    return field;
  }

  void read_number() {
    const std::size_t digits = run_of(is_digit);
    if (rest_.substr(digits).starts_with(':')) return read_clock(digits);
    if (count_ == 3) return read_clock(2);  // hhmmss
    if (count_ == 0 && digits >= 8) {       // yyyymmdd
      fields_ = {take(4), take(2), take(2)};
      count_ = 3;
      valid_ = fields_[0].value >= 1900 && fields_[0].value < 2100 && !skip(".,");
      return;
    }
    if (count_ == 1 && fields_[0].digits == 4 && digits == 3 && month_ == 0 && !has_decimal_mark_)
      return read_day_of_year();
    valid_ = digits <= 2 || digits == 4 || rest_.substr(digits).starts_with(" day");
    fields_.at(count_++) = take(digits);
  }

  /// As in 2024-005, which is 5 January.
  void read_day_of_year() {
    const std::chrono::year year(fields_[0].value);
    const std::chrono::year_month_day date =
        std::chrono::sys_days(year / 1 / 1) + std::chrono::days(take(3).value - 1);
    valid_ = date.year() == year;
    fields_[1] = {static_cast<int>(unsigned{date.month()}), 2};
    fields_[2] = {static_cast<int>(unsigned{date.day()}), 2};
    count_ = 3;
  }

  void read_clock(std::size_t hour_digits) {
    const int hours = take(hour_digits).value;
    skip(":");
    const Field minutes = take(2);
    short_clock_ = !skip(":") && run_of(is_digit) == 0;
    const int seconds = short_clock_ ? 0 : take(2).value;
    if (!short_clock_ && skip(".,")) {
      for (double scale = 1; run_of(is_digit) > 0;) {
        const Field more = take(9);
        fraction_ += more.value / (scale *= std::pow(10, more.digits));
      }
    }
    valid_ = valid_ && !has_clock_ && minutes.digits == 2 && minutes.value < 60 && seconds <= 60;
    clock_ = (std::int64_t{hours} * 60 + minutes.value) * 60 + seconds;
    has_clock_ = true;
  }

  void read_offset() {
    const int sign = rest_[0] == '-' ? -1 : 1;
    skip("+-");
    const int hours = take(2).value, minutes = skip(":") || run_of(is_digit) > 0 ? take(2).value : 0;
    valid_ = valid_ && hours <= 14 && minutes < 60;
    offset_ = sign * (hours * 60 + minutes) * 60;
    has_zone_ = true;
  }

  void read_word() {
    std::string word(rest_.substr(0, run_of(is_letter)));
    rest_.remove_prefix(word.size());
    for (char& letter : word) letter |= 'a' - 'A';
    const auto is_short_for = [&](std::string_view name) {
      return word.size() >= 3 && name.starts_with(word);
    };
    if (word == "z" || word == "utc" || word == "gmt") {
      has_zone_ = true;
    } else if (word == "day" || word == "days") {  // a duration, as in 2 days 01:30:00
      valid_ = count_ == 1 && !has_clock_;
      days_ = fields_[0].value;
      count_ = 0;
    } else if (word == "am" || word == "pm") {
      constexpr std::int64_t half_day = seconds_per_day / 2;
      valid_ = has_clock_ && clock_ < half_day + 3600;
      clock_ = clock_ % half_day + (word == "pm" ? half_day : 0);
      short_clock_ = false;
    } else if (const auto* month = std::ranges::find_if(month_names, is_short_for);
               month != month_names.end()) {
      valid_ = month_ == 0;
      month_ = static_cast<int>(month - month_names.begin()) + 1;
    } else {
      valid_ = std::ranges::count(fillers, word) > 0 || std::ranges::any_of(day_names, is_short_for);
    }
  }

  /// Spellings that have one meaning give it in every order.
  [[nodiscard]] std::optional<std::chrono::year_month_day> date_in(std::string_view order) const {
    const auto [a, b, c] = fields_;
    const auto date = [](Field year, int month, int day) -> std::optional<std::chrono::year_month_day> {
      if ((year.digits != 2 && year.digits != 4) || month > 12 || day > 31) return std::nullopt;
      const int century = year.digits == 4 ? 0 : year.value < 69 ? 2000 : 1900;  // as POSIX has it
      return std::chrono::year(century + year.value) / month / day;
    };
    const bool year_first = a.digits == 4;
    if (month_ != 0 && count_ == 2) return year_first ? date(a, month_, b.value) : date(b, month_, a.value);
    if (month_ != 0) return count_ == 1 && year_first && !has_clock_ ? date(a, month_, 1) : std::nullopt;
    if (count_ == 2 && !has_decimal_mark_ && !has_clock_ && (year_first || b.digits == 4))
      return year_first ? date(a, b.value, 1) : date(b, a.value, 1);
    if (count_ != 3) return std::nullopt;
    if (year_first || order == "ymd") return date(a, b.value, c.value);
    return order == "dmy" ? date(c, b.value, a.value) : date(c, a.value, b.value);
  }

  std::string_view rest_;
  std::array<Field, 3> fields_{};
  int count_ = 0, month_ = 0, offset_ = 0;
  std::int64_t days_ = 0, clock_ = 0;
  double fraction_ = 0;
  bool valid_, has_decimal_mark_ = false, has_clock_ = false, short_clock_ = false, has_zone_ = false;
};

constexpr std::array<std::string_view, 3> date_orders{"ymd", "dmy", "mdy"};

}  // namespace

bool is_timestamp(std::string_view cell) {
  const Stamp stamp(cell);
  const bool is_whole_number = cell.find_first_not_of("0123456789") == std::string_view::npos;
  if (is_whole_number && cell.size() != 8 && cell.size() != 12 && cell.size() != 14) return false;
  return std::ranges::any_of(date_orders,
                             [&](std::string_view order) { return stamp.seconds(order).has_value(); });
}

Timestamps::Timestamps(const std::string& order) {
  for (const std::string_view candidate : date_orders) {
    if (order.empty() || order == candidate) readings_.push_back({candidate});
  }
}

std::optional<std::string> Timestamps::add(std::string_view cell) {
  const Stamp stamp(cell);
  if (stamp.lacks_seconds()) return "could be hours and minutes or minutes and seconds; write it as 00:12:30";
  const bool is_first = readings_[0].seconds.empty();
  if (is_first)
    has_date_ = stamp.has_date(), has_zone_ = stamp.has_zone(), first_fraction_ = stamp.fraction();
  std::erase_if(readings_, [&](const Reading& reading) { return !stamp.seconds(reading.order); });
  if (readings_.empty()) {
    return R"(is not a date, or does not have the order of "date_order" or of the rows above; write it like )"
           "2024-01-31T12:00:00";
  }
  if (stamp.has_date() != has_date_ || stamp.has_zone() != has_zone_)
    return "does not match the first row; give every row a date and a time zone, or none";
  if (!has_date_) follow_midnight(*stamp.seconds(readings_[0].order));
  for (Reading& reading : readings_) {
    const std::int64_t whole = *stamp.seconds(reading.order) + midnights_ * seconds_per_day;
    if (is_first) reading.origin = whole;
    reading.seconds.push_back(static_cast<double>(whole - reading.origin) +
                              (stamp.fraction() - first_fraction_));
  }
  return std::nullopt;
}

/// A clock that drops by 23 to 24 hours has passed midnight. If it then leaps as far, the row is out of
/// order.
void Timestamps::follow_midnight(std::int64_t clock) {
  const std::int64_t step = clock - std::exchange(last_clock_, clock);
  if (std::abs(step) < seconds_per_day - 3600 || std::max(clock, clock - step) >= seconds_per_day) return;
  midnights_ = std::max<std::int64_t>(midnights_ + (step < 0 ? 1 : -1), 0);
}

std::optional<std::size_t> Timestamps::first_ambiguous() const {
  const std::vector<double>& first = readings_[0].seconds;
  for (const Reading& other : readings_) {
    const auto parting = std::ranges::mismatch(first, other.seconds).in1;
    if (parting != first.end()) return parting - first.begin();
  }
  return std::nullopt;
}

}  // namespace filterbench::host
