#include "fit_worker.hpp"

#include "log_likelihood.hpp"
#include "search.hpp"

namespace filterbench::host {
namespace {

constexpr double wide_reach = 0.1, narrow_reach = 0.02;
constexpr int most_rows_searched = 50000, growth = 16;

bool has_every_error(const Peak& peak) {
  return peak.has_converged &&
         std::ranges::none_of(peak.errors, [](double error) { return std::isnan(error); });
}

class FitWorker final : public Worker {
 public:
  FitWorker(const FilterWork& work, const Testbed& testbed)
      : free_(work.free), episodes_(testbed.recording->size()), likelihood_(work, testbed) {
    for (const FreeParameter& free : free_) start_.push_back(free.share_of(free.start));
  }

  Outcome run(int /*first_episode*/, int /*episodes*/) override {
    const Peak peak = maximum_on(likelihood_.rows());
    if (!std::isfinite(likelihood_.on({}).at(peak.centre)))
      throw std::runtime_error("no values within the bounds have a likelihood: " + likelihood_.failure());
    Fit fit;
    for (std::size_t i = 0; i < free_.size(); ++i) fit.values.push_back(value_of(peak, i));
    for (int fold = 0; episodes_ > 1 && fold < std::min(episodes_, most_folds); ++fold)
      fit.without_fold.push_back(likelihood_.values_at(maximum_without(fold, peak)));
    return {.fit = std::move(fit)};
  }

 private:
  /// A long log is first fitted on a sixteenth of its rows, from where one or two of Newton's steps are
  /// enough.
  Peak maximum_on(std::int64_t rows) {
    const LikelihoodSurface surface = likelihood_.on({rows});
    if (rows <= most_rows_searched) {
      return likelihood_.is_gated() ? maximise(surface, settle_outliers(rows), narrow_reach)
                                    : maximise(surface, start_, wide_reach);
    }
    Peak peak = maximum_on(rows / growth);
    if (!has_every_error(peak))
      return maximise(surface, likelihood_.is_gated() ? settle_outliers(rows) : start_, wide_reach);
    for (double& step : peak.steps) step /= std::sqrt(growth);
    // A gate decides again where the first round has ended.
    for (int round = 0; round < (likelihood_.is_gated() ? 2 : 1); ++round) {
      peak.centre = peak.top;
      if (likelihood_.is_gated()) likelihood_.review_outliers(peak.centre, {rows});
      peak = climb(surface, peak);
      if (!has_every_error(peak)) peak = maximise(surface, peak.top, wide_reach);
    }
    return peak;
  }

  /// Searches and lets the gate decide, in turns. Starting from no rejections, the noises approach their
  /// values from above, so the filter never locks itself out.
  Shares settle_outliers(std::int64_t rows) {
    constexpr int most_rounds = 8;
    const LikelihoodSurface surface = likelihood_.on({rows});
    Shares point = search(surface, start_, wide_reach, 3e-3);
    for (int round = 1, first_changes = 0; round <= most_rounds; ++round) {
      const int changes = likelihood_.review_outliers(point, {rows});
      if (round == 1) first_changes = changes;
      if (changes <= first_changes / 20) break;
      point = search(surface, point, narrow_reach, 1e-3);
    }
    return point;
  }

  Shares maximum_without(int fold, const Peak& whole) {
    const LikelihoodSurface surface = likelihood_.on({.held_out = fold});
    const Peak peak = has_every_error(whole) ? climb(surface, whole, {.tolerance = 0.02}) : Peak();
    return has_every_error(peak) ? peak.top : maximise(surface, whole.top, narrow_reach).top;
  }

  [[nodiscard]] FittedValue value_of(const Peak& peak, std::size_t i) const {
    const double share = peak.top[i], error = peak.errors[i] * free_[i].slope_at(share);
    const char* mark = share <= 0            ? "at its lower bound"
                       : share >= 1          ? "at its upper bound"
                       : !peak.has_converged ? "not converged"
                       : std::isnan(error)   ? "not identified"
                                             : "";
    return {free_[i].name, free_[i].value_at(share), peak.has_converged ? error : not_a_number, mark};
  }

  std::span<const FreeParameter> free_;
  int episodes_;
  LogLikelihood likelihood_;
  Shares start_;
};

}  // namespace

double usual_steps_of_fit(std::size_t parameters, double rows) {
  const auto p = static_cast<double>(parameters);
  const double climb = 2 * (p * p + p + 2), search = 35 * p;
  return rows <= most_rows_searched ? (search + climb) * rows
                                    : climb * rows + usual_steps_of_fit(parameters, rows / growth);
}

std::unique_ptr<Worker> fit_worker(const Cell& cell, const Testbed& testbed) {
  return std::make_unique<FitWorker>(std::get<FilterWork>(cell.work), testbed);
}

}  // namespace filterbench::host
