#include "pairing.hpp"

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/students_t.hpp>

#include "platform/quantile.hpp"

namespace filterbench::host {
namespace {

using PlainDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

/// Scores whose mean is the reciprocal of these ones', to first order.
std::vector<double> reflected(std::span<const double> scores, double mean) {
  std::vector<double> all(scores.begin(), scores.end());
  for (double& score : all) score = (2 - score / mean) / mean;
  return all;
}

/// Where the other side has hardly any, the cut is at the median size.
Estimate clip(std::vector<double>& gaps, double side) {
  std::vector<double> sizes;
  double limit = 0;
  for (const double gap : gaps) {
    if (abs(gap) > 0) sizes.push_back(abs(gap));
    limit = std::max(limit, -2 * side * gap);
  }
  limit = std::max(limit, quantile_in(sizes, 0.5, Between::lower));
  for (double& gap : gaps) gap = side * std::min(side * gap, limit);
  const Tally tally = Tally::of(gaps);
  return {tally.mean, tally.standard_error()};
}

}  // namespace

Difference scaled(Difference difference, double factor) {
  difference.mean *= factor;
  difference.clipped.mean *= factor;
  for (double* size : {&difference.standard_error, &difference.clipped.standard_error, &difference.round_off})
    *size *= abs(factor);
  return difference;
}

double critical_t(double risk, double degrees_of_freedom) {
  static std::array<double, 3> latest{};  // nearly every comparison of a study asks the same
  if (latest[0] != risk || latest[1] != degrees_of_freedom) {
    const boost::math::students_t_distribution<double, PlainDoubles> student(degrees_of_freedom);
    latest = {risk, degrees_of_freedom, quantile(complement(student, risk / 2))};
  }
  return latest[2];
}

double Difference::margin(double risk) const {
  return pairs > 1 ? critical_t(risk, pairs - 1) * standard_error : 0;
}

Interval Difference::interval(double risk) const {
  Interval range{mean - margin(risk), mean + margin(risk)};
  if (pairs < 2) return range;
  const double reach = critical_t(risk, pairs - 1) * clipped.standard_error;
  if (mean > 0) range.low = std::max(range.low, clipped.mean - reach);
  if (mean < 0) range.high = std::min(range.high, clipped.mean + reach);
  return range;
}

int Difference::sign(double risk) const {
  if (!(abs(mean) > round_off)) return 0;
  const auto [low, high] = interval(risk);
  return low > 0 ? 1 : high < 0 ? -1 : 0;
}

bool Difference::is_within_noise(double risk) const {
  return sign(risk) == 0 &&
         (abs(mean) <= round_off ||
          (pairs > 1 && abs(mean) <= critical_t(risk, pairs - 1) * clipped.standard_error));
}

bool Difference::is_negligible(double risk, double scale) const {
  return abs(mean) + margin(risk) <= 0.01 * scale;
}

bool Difference::first_fails_more(double risk) const {
  return (pairs == 0 && only_first_failed > only_second_failed) ||
         outnumber(only_first_failed, only_second_failed, risk);
}

bool outnumber(int some, int others, double risk) {
  return some > others &&
         2 * cdf(boost::math::binomial_distribution<double, PlainDoubles>(some + others), others) < risk;
}

std::span<const double> shared_with(std::span<const double> own, std::span<const double> other) {
  return other.size() == 1 ? own : own.first(std::min(own.size(), other.size()));
}

Difference paired(std::span<const double> first, std::span<const double> second) {
  std::vector<double> gaps(std::max(shared_with(first, second).size(), shared_with(second, first).size()));
  Difference difference;
  double size = 0, second_sum = 0;
  for (std::size_t e = 0; e < gaps.size(); ++e) {
    const double one = first[first.size() == 1 ? 0 : e], other = second[second.size() == 1 ? 0 : e];
    gaps[e] = one - other;
    if (!std::isnan(gaps[e])) {
      size += std::min(abs(one), abs(other));
      second_sum += other;
    } else if (std::isnan(one) != std::isnan(other)) {
      ++(std::isnan(one) ? difference.only_first_failed : difference.only_second_failed);
    }
  }
  const Tally tally = Tally::of(gaps);
  difference.mean = tally.mean;
  difference.standard_error = tally.standard_error();
  difference.pairs = static_cast<int>(tally.count);
  difference.second_mean = second_sum / tally.count;
  difference.round_off = 1e-10 * size / tally.count;
  const bool is_open = tally.mean != 0 && abs(tally.mean) < 10 * difference.standard_error;
  difference.clipped =
      is_open ? clip(gaps, std::copysign(1, tally.mean)) : Estimate{tally.mean, difference.standard_error};
  return difference;
}

/// a - b = (a^2 - b^2) / (a + b).
Difference paired(const Reported& measure, std::span<const double> first, std::span<const double> second) {
  if (!measure.root) return paired(first, second);
  const Difference squares = paired(measure.terms(first), measure.terms(second));
  const double other = squares.second_mean;
  return scaled(squares, inverse_or_zero(std::sqrt(other) + std::sqrt(std::max(0.0, other + squares.mean))));
}

Difference paired_badness(const Reported& measure, std::span<const double> first,
                          std::span<const double> second) {
  if (measure.meaning != Meaning::ratio) return scaled(paired(measure, first, second), measure.badness(1));
  first = shared_with(first, second), second = shared_with(second, first);
  // A ratio below 1 is as bad as its reciprocal. The logarithm comes last, or it would hide the outliers.
  const double one = Tally::of(first).mean, other = Tally::of(second).mean;
  const Difference gap = one < 1 && other >= 1   ? paired(reflected(first, one), second)
                         : other < 1 && one >= 1 ? paired(first, reflected(second, other))
                                                 : paired(first, second);
  const double side = std::max(one, other) < 1 ? -1 : 1;
  const double from = std::exp(side * measure.badness(other)), to = std::exp(side * measure.badness(one));
  return scaled(gap, side * (abs(to - from) > 1e-9 * from ? std::log(to / from) / (to - from) : 1 / from));
}

}  // namespace filterbench::host
