#include "number_text.hpp"

#include <fmt/format.h>

namespace filterbench::host {

std::string rounded(double value, double error) {
  if (!std::isfinite(error) || !(error > 1e-9 * abs(value))) return fmt::format("{:.7g}", value);
  const int decimals = 1 - static_cast<int>(std::floor(std::log10(error)));
  if (decimals < -4 || decimals > 7) return fmt::format("{:.{}e}", value, value == error ? 1 : 3);
  return fmt::format("{:.{}f}", value, std::max(decimals, 0));
}

std::string estimate(double mean, double error) {
  if (std::isnan(mean)) return "failed";
  return error > 1e-7 * abs(mean) ? rounded(mean, error) + " ± " + rounded(error, error) : rounded(mean, 0);
}

std::string interval_text(const Interval& interval) {
  const auto end = [&](double value) {
    return rounded(value, std::min((interval.high - interval.low) / 2,
                                   std::max(abs(value), 1e-3 * abs(interval.high + interval.low))));
  };
  return end(interval.low) + " to " + end(interval.high);
}

std::string format_seconds(double seconds) {
  if (seconds >= 600)
    return seconds >= 7200 ? fmt::format("{:.1f} h", seconds / 3600)
                           : fmt::format("{:.0f} min", seconds / 60);
  if (seconds >= 0.9995) return fmt::format("{:.3g} s", seconds);
  return seconds >= 0.9995e-3 ? fmt::format("{:.3g} ms", 1e3 * seconds)
                              : fmt::format("{:.3g} µs", 1e6 * seconds);
}

}  // namespace filterbench::host
