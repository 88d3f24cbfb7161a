// Checks a typed system's transition against moments that are known in closed form.
#pragma once

#include <functional>

#include "estimators.hpp"

namespace filterbench::testing {

struct KnownMoment {
  std::function<double(double x, double y)> of;  ///< of the first state and the last
  double value;
};

/// After one prediction from the prior: those of the grid to a relative `tolerance`, and those of many draws
/// to that and their sampling error.
inline void check_moments(const Json& system, const std::vector<KnownMoment>& moments, double tolerance,
                          int draws = 50000) {
  INFO(system.dump());
  for (const Json& choice :
       {Json("grid"), Json{{"type", "bootstrap"}, {"particles", draws}, {"jitter", 0}}}) {
    INFO(choice.dump());
    DrivenFilter filter(system, choice);
    filter.predict();
    const Points points = filter.points();
    CHECK(points.resolved);
    for (const KnownMoment& moment : moments) {
      double mean = 0, mean_square = 0;
      for (int i = 0; i < points.x.columns; ++i) {
        const double value = moment.of(points.x(0, i), points.x(points.x.rows - 1, i));
        mean += points.weights(0, i) * value;
        mean_square += points.weights(0, i) * value * value;
      }
      const double sampling = choice == "grid" ? 0 : 4 * std::sqrt((mean_square - mean * mean) / draws);
      CHECK_NEAR(mean, moment.value, tolerance * abs(moment.value) + sampling);
    }
  }
}

/// A covariance map's entries at one point.
inline std::vector<double> covariance_at(CovarianceMap covariance, const std::vector<double>& point,
                                         const Step& step = {}) {
  const auto n = static_cast<int>(point.size());
  Buffer x(n, 1), out(count_of(covariance.entries, n), 1);
  for (int i = 0; i < n; ++i) x.block()(i, 0) = point[i];
  covariance.map->evaluate(step, x.block(), out.block(), {});
  std::vector<double> entries;
  for (int i = 0; i < out.block().rows; ++i) entries.push_back(out.block()(i, 0));
  return entries;
}

/// Why the only cell of a short run of this system fails.
inline std::string failure_of(const Json& system, const Json& filter = "ekf") {
  const Run run({{"systems", Json::array({system})},
                 {"filters", Json::array({filter})},
                 {"episodes", 2},
                 {"steps", 3}});
  std::string reasons;
  for (const auto& [cause, failure] : run.outcomes.at(0).failures) reasons += cause + ": " + failure.detail;
  return reasons;
}

}  // namespace filterbench::testing
