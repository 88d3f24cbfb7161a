#include "pairing.hpp"

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/students_t.hpp>

namespace filterbench::host {
namespace {

using PlainDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

/// The badness of the mean, to first order in each score.
std::vector<double> badnesses(const Reported& measure, std::span<const double> scores) {
  const double mean = Tally::of(scores).mean;
  const bool is_ratio = measure.meaning == Meaning::ratio;
  const double slope = is_ratio ? std::copysign(1 / mean, mean - 1) : measure.badness(1);
  const double offset = is_ratio ? measure.badness(mean) - slope * mean : 0;
  std::vector<double> all(scores.begin(), scores.end());
  for (double& score : all) score = offset + slope * score;
  return all;
}

}  // namespace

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

int Difference::sign(double risk) const {
  if (!(abs(mean) > std::max(margin(risk), round_off))) return 0;
  return mean > 0 ? 1 : -1;
}

bool Difference::first_fails_more(double risk) const {
  if (only_first_failed <= only_second_failed) return false;
  const boost::math::binomial_distribution<double, PlainDoubles> fair(only_first_failed + only_second_failed);
  return pairs == 0 || 2 * cdf(fair, only_second_failed) < risk;
}

Difference paired(std::span<const double> first, std::span<const double> second) {
  std::vector<double> gaps(std::min(first.size(), second.size()));
  Difference difference;
  double size = 0;
  for (std::size_t e = 0; e < gaps.size(); ++e) {
    gaps[e] = first[e] - second[e];
    if (!std::isnan(gaps[e])) {
      size += abs(first[e]);
    } else if (std::isnan(first[e]) != std::isnan(second[e])) {
      ++(std::isnan(first[e]) ? difference.only_first_failed : difference.only_second_failed);
    }
  }
  const Tally tally = Tally::of(gaps);
  difference.mean = tally.mean;
  difference.standard_error = tally.standard_error();
  difference.pairs = static_cast<int>(tally.count);
  difference.round_off = 1e-10 * size / tally.count;
  return difference;
}

Difference paired_badness(const Reported& measure, std::span<const double> first,
                          std::span<const double> second) {
  const std::size_t shared = std::min(first.size(), second.size());
  return paired(badnesses(measure, first.first(shared)), badnesses(measure, second.first(shared)));
}

}  // namespace filterbench::host
