// The mean and covariance of a noise for a plain filter, which is refused them where they would mislead it.
#pragma once

#include <optional>

#include "filterbench/episode/values.hpp"
#include "filterbench/noise.hpp"

namespace filterbench {

/// A filter has asked for something that its system does not have.
struct Unavailable : std::logic_error {
  explicit Unavailable(const std::string& why) : std::logic_error("it " + why) {}
  /// To follow the filter's name.
  [[nodiscard]] std::string reason() const { return std::string(what()).substr(3); }
};

class NoiseMoments {
 public:
  /// Of one episode's latest prediction, or of its latest update.
  struct Latest {
    double dt = not_a_number;
    std::vector<int> coordinates;
    std::optional<MatrixXd> covariance;
  };

  /// `noise` must be collapsed. Unless the filter `assumes_gaussian` noise, it gets no covariance that stands
  /// for a mixture, or for different noises at different points.
  NoiseMoments(const System& system, bool of_observation, Noise& noise, bool assumes_gaussian)
      : noise_(noise), is_additive_(!of_observation || system.sensor() == nullptr) {
    if (assumes_gaussian || !is_additive_) return;
    const double dt = system.description().dt;
    hides_mixture_ = (of_observation ? system.observation_noise(dt) : system.process_noise(dt)).size() > 1;
    needs_point_ = noise.depends_on_state() || (!of_observation && system.disturbance() != nullptr);
  }

  void renew(Latest& latest, double dt, std::span<const int> coordinates) const {
    if (!noise_.varies() && latest.dt == dt && std::ranges::equal(latest.coordinates, coordinates)) return;
    latest.dt = dt;
    latest.coordinates.assign(coordinates.begin(), coordinates.end());
    latest.covariance.reset();
  }

  /// Whether `Latest::covariance` must be set as a stage begins, since it needs the stage's inputs.
  [[nodiscard]] bool is_taken_at_once() const {
    return noise_.varies() && is_additive_ && !hides_mixture_ && !needs_point_;
  }
  [[nodiscard]] bool depends_on_state() const { return noise_.depends_on_state(); }

  /// Empty if it is 0.
  [[nodiscard]] std::span<const double> mean(const Latest& latest) const {
    if (!is_additive_) return {};
    const std::span<const double> all = noise_.terms(latest.dt, latest.coordinates)[0].mean;
    return std::ranges::all_of(all, [](double entry) { return entry == 0; }) ? all.first(0) : all;
  }

  const MatrixXd& covariance(Latest& latest) const {
    if (latest.covariance) return *latest.covariance;
    require_covariance();
    if (needs_point_)
      throw Unavailable(
          "asks for one covariance of a noise that differs from particle to particle; give the point, use "
          "draw_transition and log_observation_density, or declare assumes_gaussian_noise");
    if (noise_.varies())
      throw Unavailable("asks for the covariance of a noise that varies, before the first stage that has it");
    return latest.covariance.emplace(covariance_of(noise_.terms(latest.dt, latest.coordinates)[0]));
  }

  /// At the first column of `x`.
  MatrixXd covariance_at(Latest& latest, const Step& step, ConstBlock x) const {
    if (!noise_.varies()) return covariance(latest);
    require_covariance();
    return covariance_of(noise_.terms_at(step, x, latest.coordinates)[0]);
  }

 private:
  void require_covariance() const {
    if (!is_additive_)
      throw Unavailable(
          "needs observations of the form h(x) plus noise, since it asks for that noise's covariance");
    if (hides_mixture_)
      throw Unavailable(
          "asks for the covariance of a noise that is a mixture; use draw_transition and "
          "log_observation_density, or declare assumes_gaussian_noise (see episode_filter.hpp)");
  }

  static MatrixXd covariance_of(const Term& term) {
    const int n = term.size();
    if (term.is_diagonal()) return Eigen::Map<const VectorXd>(term.pivots.data(), n).asDiagonal();
    std::vector<double> packed = term.factors();
    multiply_out(n, packed);
    MatrixXd covariance(n, n);
    for_each_entry(n, Entries::all,
                   [&](int row, int i, int j) { covariance(i, j) = covariance(j, i) = packed[row]; });
    return covariance;
  }

  Noise& noise_;
  bool is_additive_, hides_mixture_ = false, needs_point_ = false;
};

/// Whether each term leaves no direction untouched at any column, even but for round-off.
bool has_density(const auto& terms, int columns) {
  for (const auto& term : terms) {
    for (ColumnCursor at{0}; at.column < columns; ++at.column) {
      for (int i = 0; i < term.size(); ++i) {
        double shared = 0;
        for (int j = 0; j < i && !term.is_diagonal(); ++j)
          shared += square(term.ratio(at, i, j)) * term.pivot(at, j);
        if (!(term.pivot(at, i) > 1e-12 * shared)) return false;
      }
    }
  }
  return true;
}

}  // namespace filterbench
