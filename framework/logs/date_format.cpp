#include "date_format.hpp"

#include <map>
#include <regex>
#include <vector>

namespace filterbench::host {
namespace {

const std::string month_name =
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|"
    "oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";

const std::regex& compiled(const std::string& expression) {
  static std::map<std::string, std::regex> all;
  return all.try_emplace(expression, expression).first->second;
}

bool holds(const std::string& text, const std::string& expression) {
  return std::regex_search(text, compiled(expression));
}

/// Replaces the first match, if there is one.
bool rewrite(std::string& text, const std::string& expression, const std::string& replacement) {
  const bool found = holds(text, expression);
  text = std::regex_replace(text, compiled(expression), replacement, std::regex_constants::format_first_only);
  return found;
}

bool has_known_words(const std::string& shape) {
  return holds(shape, "^(?!-)(?:[-#:+./ ]|(?:" + month_name +
                          "|sept|(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|"
                          "t|at|of|st|nd|rd|th|z|utc|gmt|[ap]m|days?)(?![a-z]))+$");
}

/// Whether there is a time of day, which this then writes with its zone.
bool write_clock(DateFormat& format) {
  std::string& pattern = format.pattern;
  const std::string fraction = R"((?:\.#{1,18})?(?!#))", hours = holds(pattern, "[ap]m") ? "%I" : "%6H";
  const std::string after_date = R"(^(#{8}[t ]?|####-##-##[t ]|####-###t))";
  format.has_zone = holds(pattern, "z|utc|gmt");
  const bool has_seconds = rewrite(pattern, after_date + "######" + fraction, "$1%H%M%21S") ||
                           rewrite(pattern, "#+:##:##?" + fraction, hours + ":%M:%21S");
  if (!has_seconds && !rewrite(pattern, after_date + "####(?![#:])", "$1%H%M") &&
      !rewrite(pattern, R"(#+:##(?!#|\.#))", hours + ":%M"))
    return false;
  format.lacks_seconds = !rewrite(pattern, "[ap]m", "%p") && !has_seconds;
  format.has_zone = rewrite(pattern, "(%M.*)[-+]##?:##", "$1%Ez") ||
                    rewrite(pattern, "(%M.*)[-+]##(?:##)?", "$1%z") || format.has_zone;
  return true;
}

/// The specifiers of a date's numbers, from how many digits each has; none if they make no date.
std::string_view date_fields(const std::string& sizes, bool names_month, std::string_view order) {
  struct Spelling {
    bool names_month;
    std::string_view order;
    const char *sizes, *fields;
  };
  static const std::vector<Spelling> spellings{
      {true, "", "[12]4", "dY"},         {true, "", "4[12]", "Yd"},
      {true, "", "[12]2", "dy"},         {true, "", "4", "Y"},
      {false, "", "4[12]{2}", "Ymd"},    {false, "", "43", "Yj"},
      {false, "", "4[12]", "Ym"},        {false, "", "[12]4", "mY"},
      {false, "ymd", "2[12]{2}", "ymd"}, {false, "dmy", "[12]{2}4", "dmY"},
      {false, "dmy", "[12]{2}2", "dmy"}, {false, "mdy", "[12]{2}4", "mdY"},
      {false, "mdy", "[12]{2}2", "mdy"}};
  for (const Spelling& one : spellings) {
    if (one.names_month == names_month && (one.order.empty() || one.order == order) &&
        std::regex_match(sizes, compiled(one.sizes)))
      return one.fields;
  }
  return "";
}

/// Whether the numbers that are left make a date, which this then writes.
bool write_date(DateFormat& format, bool has_clock, std::string_view order) {
  std::string& pattern = format.pattern;
  if (rewrite(pattern, R"(^#{8}(?![#.]))", "%Y%m%d")) return !holds(pattern, "#");
  const bool names_month = rewrite(pattern, month_name, "%b"),
             is_decimal = holds(pattern, R"(^#+\.#+(?![#.]))");
  std::string sizes;
  for (std::sregex_iterator run(pattern.begin(), pattern.end(), compiled("#+")), end; run != end; ++run)
    sizes += run->length() > 4 ? "?" : std::to_string(run->length());
  const std::string_view fields = date_fields(sizes, names_month, order);
  for (const char field : fields) rewrite(pattern, "#+", {'%', field});
  format.lacks_day = fields.find_first_of("dj") == std::string_view::npos;
  return !fields.empty() && !is_decimal && !(format.lacks_day && has_clock);
}

}  // namespace

DateFormat date_format(const std::string& shape, std::string_view order) {
  if (shape.size() > 100 || !has_known_words(shape)) return {};
  DateFormat format{shape};
  format.has_days = rewrite(format.pattern, "^#{1,6}(?= day)", "");
  const bool has_clock = write_clock(format);
  format.has_date = holds(format.pattern, "#|" + month_name);
  format.lacks_seconds = format.lacks_seconds && !format.has_date;
  const bool is_sound =
      format.has_date ? !format.has_days && write_date(format, has_clock, order) : has_clock;
  return is_sound && !holds(format.pattern, R"(\+)") ? format : DateFormat();
}

}  // namespace filterbench::host
