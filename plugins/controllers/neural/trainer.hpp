// Finds a network's weights by stochastic gradient descent.
//
// The cost has local optima, so several restarts are thinned out in rounds: one that has imitated a teacher,
// and random ones. They first train one network for all steps, on the coarse features only, which shows
// quickly where each is heading. The best on validation episodes go on to train in full, and the best of
// their checkpoints is kept.
#pragma once

#include <atomic>

#include "adam.hpp"
#include "features.hpp"
#include "filterbench/learner.hpp"
#include "network.hpp"

namespace filterbench::neural {

struct Method {
  int episodes;  ///< in all, over every restart
  int restarts, batch;
  double rate;
  bool adam;  ///< with a clipped gradient and a cosine decay; otherwise the paper's plain steps
};

class Trainer {
 public:
  Trainer(Gym& gym, Method method, Layout layout, const std::vector<Feature>& features)
      : gym_(gym), method_(method), layout_(layout), features_(features) {}

  /// Improves the first of several restarts.
  using Pretraining = std::function<void(std::vector<double>& weights)>;

  /// `standardisation` is the weights' fixed start: the inputs' offsets, then their scales.
  Policy train(std::span<const double> standardisation, Random random, const Pretraining& pretrain);

 private:
  struct Restart {
    int number = 0, episodes = 0;
    double cost = infinity;
    std::vector<double> weights;
    std::vector<CurvePoint> curve;
  };

  struct Phase {
    int episodes;
    bool tied = false;                     ///< one network for all steps
    bool coarse = false;                   ///< without the fine features
    double first_rate = 1, last_rate = 0;  ///< relative to the method's
    int checkpoints = 1, validation_episodes = 8192;
  };

  [[nodiscard]] std::vector<double> initial_weights(std::span<const double> standardisation, Random random,
                                                    bool coarse) const;
  void drop_fine_features(std::vector<double>& values) const;
  /// Gives every step the sum of all steps' values, so that equal networks stay equal.
  void sum_over_steps(std::vector<double>& values) const;
  /// The step that follows one of a phase's batches.
  void descend(const Phase& phase, int batch, int batches, std::vector<double>& gradient, Adam& adam,
               std::vector<double>& weights) const;
  void optimise(Restart& restart, const Phase& phase);
  void run_round(std::vector<Restart>& restarts, const Phase& phase, std::size_t survivors);

  Gym& gym_;
  Method method_;
  Layout layout_;
  const std::vector<Feature>& features_;
  std::vector<CurvePoint> curve_;
  int round_ = 0;
  std::atomic<long> done_ = 0;
};

}  // namespace filterbench::neural
