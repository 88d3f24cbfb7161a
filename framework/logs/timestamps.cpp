#include "timestamps.hpp"

#include <date/date.h>

#include <array>
#include <boost/interprocess/streams/bufferstream.hpp>
#include <map>
#include <utility>

#include "date_format.hpp"

namespace filterbench::host {
namespace {

constexpr Instant one_hour = 3600e9, one_day = 24 * one_hour;
constexpr std::array<std::string_view, 3> date_orders{"ymd", "dmy", "mdy"};

}  // namespace

class Timestamps::Parser {
 public:
  void turn_to(std::string_view cell) {
    text_ = shape_ = cell;
    for (std::size_t i = 0; i < cell.size(); ++i) {
      text_[i] = cell[i] == ','   ? '.'
                 : cell[i] == '#' ? '?'
                                  : static_cast<char>(std::tolower(static_cast<std::uint8_t>(cell[i])));
      shape_[i] = text_[i] >= '0' && text_[i] <= '9' ? '#' : text_[i];
    }
    parsed_ = nullptr;
  }

  const DateFormat& format(std::string_view order) {
    auto& known = formats_[order];
    const auto found = known.find(shape_);
    return (found != known.end() ? found : known.emplace(shape_, date_format(shape_, order)).first)->second;
  }

  /// Nothing if the cell does not fit this order.
  std::optional<Instant> instant(std::string_view order) {
    const DateFormat& own = format(order);
    if (parsed_ == nullptr || parsed_->pattern != own.pattern) parsed_ = &own, instant_ = parse(own);
    return instant_;
  }

 private:
  std::optional<Instant> parse(const DateFormat& format) {
    if (format.pattern.empty()) return std::nullopt;
    in_.clear();
    in_.buffer(text_.data(), text_.size());
    int days = 0;
    if (format.has_days) in_ >> days;
    date::fields<std::chrono::nanoseconds> fields;
    std::chrono::minutes offset{};
    date::from_stream(in_, format.pattern.c_str(), fields, static_cast<std::string*>(nullptr), &offset);
    const auto clock = fields.tod.to_duration();
    if (in_.fail() || fields.tod.minutes().count() > 59 || fields.tod.seconds().count() > 60 ||
        std::abs(offset.count()) > 14 * 60)
      return std::nullopt;
    if (format.has_date) {
      const auto day = format.lacks_day ? fields.ymd.year() / fields.ymd.month() / 1 : fields.ymd;
      if (!day.ok() || clock > date::days(1) || !fits_its_year(format, day)) return std::nullopt;
      days = date::sys_days(day).time_since_epoch().count();
    }
    return days * one_day + static_cast<Instant>((clock - offset).count());
  }

  /// The library lets a day of the year run over into another. Eight digits of another century are a count.
  [[nodiscard]] bool fits_its_year(const DateFormat& format, date::year_month_day day) const {
    if (format.pattern.starts_with("%Y%m")) return text_.starts_with("19") || text_.starts_with("20");
    const std::size_t ordinal = format.pattern.find("%j");
    if (ordinal == std::string::npos) return true;
    const auto count = date::sys_days(day) - date::sys_days(day.year() / 1 / 1) + date::days(1);
    return text_.find(std::to_string(1000 + count.count()).substr(1), 4) == ordinal + 2;
  }

  std::string text_, shape_;
  std::map<std::string_view, std::map<std::string, DateFormat>> formats_;  ///< by order and shape
  boost::interprocess::ibufferstream in_;
  const DateFormat* parsed_ = nullptr;
  std::optional<Instant> instant_;
};

bool is_timestamp(std::string_view cell) {
  if (cell.find_first_not_of("0123456789.") == std::string_view::npos && cell.size() < 6) return false;
  Timestamps::Parser parser;
  parser.turn_to(cell);
  return std::ranges::any_of(date_orders,
                             [&](std::string_view order) { return parser.instant(order).has_value(); });
}

Timestamps::Timestamps(const std::string& order) : parser_(std::make_unique<Parser>()) {
  for (const std::string_view candidate : date_orders) {
    if (order.empty() || order == candidate) readings_.push_back({candidate});
  }
}

Timestamps::~Timestamps() = default;

std::optional<std::string> Timestamps::add(std::string_view cell) {
  parser_->turn_to(cell);
  std::erase_if(readings_, [&](const Reading& reading) { return !parser_->instant(reading.order); });
  if (readings_.empty()) {
    return R"(is not a date, or does not have the order of "date_order" or of the rows above; write it like )"
           "2024-01-31T12:00:00";
  }
  const DateFormat& format = parser_->format(readings_[0].order);
  if (format.lacks_seconds) return "could be hours and minutes or minutes and seconds; write it as 00:12:30";
  if (readings_[0].instants.empty()) has_date_ = format.has_date, has_zone_ = format.has_zone;
  if (format.has_date != has_date_ || format.has_zone != has_zone_)
    return "does not match the first row; give every row a date and a time zone, or none";
  if (!has_date_) follow_midnight(*parser_->instant(readings_[0].order));
  for (Reading& reading : readings_)
    reading.instants.push_back(*parser_->instant(reading.order) + midnights_ * one_day);
  return std::nullopt;
}

/// A clock that drops by 23 to 24 hours has passed midnight. If it then leaps as far, the row is out of
/// order.
void Timestamps::follow_midnight(Instant clock) {
  const Instant step = clock - std::exchange(last_clock_, clock);
  if (std::abs(step) < one_day - one_hour || std::max(clock, clock - step) >= one_day) return;
  midnights_ = std::max(midnights_ + (step < 0 ? 1 : -1), 0);
}

std::optional<std::size_t> Timestamps::first_ambiguous() const {
  const std::vector<Instant>& first = readings_[0].instants;
  for (const Reading& other : readings_) {
    const auto agree = [&](Instant a, Instant b) { return a - first[0] == b - other.instants[0]; };
    const auto parting = std::ranges::mismatch(first, other.instants, agree).in1;
    if (parting != first.end()) return parting - first.begin();
  }
  return std::nullopt;
}

}  // namespace filterbench::host
