#include "search.hpp"

#include <nlopt.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <memory>

namespace filterbench::host {
namespace {

constexpr double indifference = 1e-6;  ///< in nats

/// What NLopt minimises: the fall from the start. Far from it that is compressed, since a model that is badly
/// wrong loses 1e12 nats, which no quadratic would fit.
struct Shortfall {
  const LikelihoodSurface& surface;
  double height;
  nlopt_opt optimiser;
  std::exception_ptr error{};

  static double at(unsigned size, const double* point, double* /*gradient*/, void* self) {
    auto& own = *static_cast<Shortfall*>(self);
    try {
      const double fall = own.height - own.surface.at({point, point + size});
      return std::min(std::asinh(fall / (100 + std::abs(own.height))), 5.0);
    } catch (...) {  // it must not unwind through C
      own.error = std::current_exception();
      nlopt_force_stop(own.optimiser);
      return 0;
    }
  }
};

/// Tries each axis across its range, since a local search stalls where a noise is too small to matter.
/// Returns whether that found a better point; if not, it has held the axes that have no peak inside.
bool scan_axes(const LikelihoodSurface& surface, const Shares& start, Peak& peak) {
  constexpr int intervals = 8;
  const double first_height = surface.at(peak.centre);
  double height = first_height;
  for (std::size_t i = 0; i < start.size(); ++i) {
    Shares point = peak.centre;
    std::vector<double> heights;
    for (int k = 0; k <= intervals; ++k) {
      point[i] = static_cast<double>(k) / intervals;
      heights.push_back(surface.at(point));
    }
    const auto best = std::ranges::max_element(heights);
    const bool is_level =
        std::ranges::all_of(heights, [&](double other) { return std::abs(other - height) < indifference; });
    const double enough = std::max(*best, height) - indifference;
    double& own = peak.centre[i];
    if (is_level)
      own = start[i];
    else if (heights.front() >= enough)
      own = 0;
    else if (heights.back() >= enough)
      own = 1;
    else if (height < enough)
      own = static_cast<double>(best - heights.begin()) / intervals;
    peak.is_free[i] = !is_level && own > 0 && own < 1;
    height = surface.at(peak.centre);
  }
  return height > first_height + 1e-3;
}

/// Where one of two parameters that trade off is too small to matter, the other looks identified. So each
/// that is not is raised until it matters. If the top is as high there, what is level there has no error.
void look_along_ridges(const LikelihoodSurface& surface, Peak& peak) {
  constexpr double stride = 0.05, clear_fall = 0.1, as_high = 1e-4;
  const Shares errors = peak.errors;
  for (std::size_t i = 0; i < errors.size(); ++i) {
    if (!peak.is_free[i] || !std::isnan(errors[i])) continue;
    const double height = surface.at(peak.top);
    Shares point = peak.top;
    while (point[i] < 1 && surface.at(point) > height - clear_fall) point[i] += stride;
    if (point[i] >= 1) continue;
    Peak other = Peak::near(search(surface, point, stride / 2, 1e-7));
    other.is_free = peak.is_free;
    other = climb(surface, other);
    if (!other.has_converged || surface.at(other.top) < height - as_high) continue;
    for (std::size_t j = 0; j < errors.size(); ++j) {
      if (std::isnan(other.errors[j])) peak.errors[j] = other.errors[j];
    }
  }
}

}  // namespace

Shares search(const LikelihoodSurface& surface, Shares start, double reach, double resolution) {
  const auto size = static_cast<unsigned>(start.size());
  const std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> optimiser(nlopt_create(NLOPT_LN_BOBYQA, size),
                                                                         nlopt_destroy);
  Shortfall shortfall{surface, surface.at(start), optimiser.get()};
  if (!std::isfinite(shortfall.height)) return start;
  nlopt_set_min_objective(optimiser.get(), Shortfall::at, &shortfall);
  nlopt_set_lower_bounds1(optimiser.get(), 0);
  nlopt_set_upper_bounds1(optimiser.get(), 1);
  nlopt_set_initial_step1(optimiser.get(), reach);
  nlopt_set_xtol_abs1(optimiser.get(), resolution);
  nlopt_set_maxeval(optimiser.get(), static_cast<int>(200 * (size + 1)));
  Shares found = start;
  double least = 0;
  nlopt_optimize(optimiser.get(), found.data(), &least);  // however it ends, the climb judges its result
  if (shortfall.error) std::rethrow_exception(shortfall.error);
  return least < 0 ? found : start;
}

Peak maximise(const LikelihoodSurface& surface, const Shares& start, double reach) {
  constexpr int most_scans = 5;
  Peak peak = Peak::near(start);
  double resolution = 1e-3;
  // Wider differences see past the roughness of a filter that prunes components or refines a grid.
  for (const ClimbOptions options : {ClimbOptions(), {0.03, 1e-4}, {0.2, 1e-3}, {1, 0.03}}) {
    for (int scan = 0; scan < most_scans; ++scan) {
      peak.centre = search(surface, peak.centre, reach, resolution);
      if (!scan_axes(surface, start, peak)) break;
    }
    peak = climb(surface, peak, options);
    if (peak.has_converged) break;
    resolution = 1e-7;
  }
  if (peak.has_converged) look_along_ridges(surface, peak);
  return peak;
}

}  // namespace filterbench::host
