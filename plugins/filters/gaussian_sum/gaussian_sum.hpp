// The Gaussian sum filter (Baglietto et al., section III-A): a Kalman filter per component, extended or with
// sigma points, weighted by how well it predicted. The EKF and the sigma-point filters are its one-component
// case.
//
// Noise that is a mixture, and splitting, multiply the components. They are reduced to the budget once the
// observation has shown which of them matter.
#pragma once

#include <optional>

#include "filterbench/forecast.hpp"
#include "filterbench/parameters.hpp"
#include "filterbench/transition.hpp"
#include "gate.hpp"
#include "reduction.hpp"
#include "reversal.hpp"
#include "unwrapping.hpp"

namespace filterbench {

class GaussianSum : public Filter {
 public:
  struct Options {
    Gaussians prior;
    Noise::Shape noise = Noise::as_given;
    int budget = 1;
    double prune = 1e-12;
    bool always_prune = false;
    std::vector<double> split_sd{};  ///< a limit for each state, or empty
    sigma_points::Rule rule{};       ///< without nodes, f and h are linearised at the mean
    double inflation = 1;            ///< of the propagated covariance, per unit of time
    std::optional<double> gate{};
  };

  /// `own`, and then `inflation` and `gate`.
  static std::vector<Parameter> with_shared_parameters(std::vector<Parameter> own = {});

  /// One component, which takes the mean and covariance of the prior and of each noise.
  static Options one_gaussian(const Arguments& arguments, sigma_points::Rule rule = {});

  GaussianSum(const Arguments& arguments, Options options);

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] kalman::Walk walk() const { return walk_; }
  /// From now on each prediction of one Gaussian leaves its `kalman::Reversal` here.
  void reverse_into(Buffer& storage) { reversal_ = &storage; }

  [[nodiscard]] FilterTraits traits() const override;
  void start(int episodes, Random random) override;
  void adopt(const Belief& belief) override;
  void predict(const Step& step, Random random) override;
  void update(const Step& step, const Observation& y, Random random, Block log_likelihood) override;
  [[nodiscard]] Belief belief() override { return {Form::mixture, episodes_, mixture_}; }
  [[nodiscard]] std::vector<EventCount> tallies() const override;
  void innovations(const Step& step, const Observation& y, const Innovations& out) override;

  void pull_back_predict(const Step& step, const Mixture& before, const Mixture& after) override;
  void pull_back_update(const Step& step, const Observation& y, const Mixture& before,
                        const Mixture& after) override;

 private:
  enum class Stage : std::uint8_t { propagate, split, condition, reduce };

  /// The stages of one prediction or update, each with the number of components that it leaves.
  struct Schedule {
    const Step* step = nullptr;
    const Observation* y = nullptr;
    Block log_likelihood;
    std::vector<std::pair<Stage, int>> stages;
  };

  void take_batch(int episodes, int budget);
  Mixture residuals(const Mixture& belief, const kalman::Linearised& h);
  Mixture residuals(const Mixture& belief, const sigma_points::Images& h);
  void screen(const Mixture& residuals);
  void schedule_predict(const Step& step, int components);
  void schedule_update(const Step& step, const Observation& y, int components, Block log_likelihood);
  void run_forward();
  void run_backward(const Mixture& before, const Mixture& after);

  template <Pass pass>
  void run(Stage stage, const Mixture& before, const Mixture& after);
  template <Pass pass>
  void linearised(const Map& map, int outputs, const Mixture& mixture, auto stage);
  template <Pass pass>
  void sampled(const Map& map, const Space& outputs, const Mixture& mixture, auto stage);
  template <Pass pass>
  void with_h(const Mixture& mixture, auto stage);
  template <Pass pass>
  void with_terms(Noise& noise, const Mixture& mixture, std::span<const int> coordinates, ConstBlock gaps,
                  auto stage);
  template <Pass pass>
  void propagate(const Mixture& before, const Mixture& after);
  template <Pass pass>
  void condition(const Mixture& before, const Mixture& after);

  const Space &states_, &channels_;
  Options options_;
  std::vector<Term> prior_;
  Transition transition_;
  ObservationModel observation_;
  Forecast forecast_;
  std::optional<Gate> gate_;
  Observation accepted_;  ///< by the gate
  Reduction reduction_;
  sigma_points::Unwrapping unwrapping_;
  Schedule schedule_;
  int episodes_ = 0, budget_ = 0;
  kalman::Walk walk_{};
  Mixture mixture_;
  Buffer storage_, spare_, values_, jacobians_, points_, unused_likelihood_, innovations_;
  Buffer* reversal_ = nullptr;
  Buffer origins_, states_of_points_, charted_values_;  ///< for rotations
  std::array<Buffer, 2> between_stages_;
};

}  // namespace filterbench
