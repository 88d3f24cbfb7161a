// What a network sees of a belief, and the frame in which it answers.
#pragma once

#include "filterbench/belief/chart.hpp"
#include "filterbench/system.hpp"

namespace filterbench::neural {

struct Feature {
  std::string name;
  bool has_units = false;  ///< so that it needs scaling
  bool fine = false;       ///< detail, which the search for a good start does without
};

class Features {
 public:
  enum class Kind : std::uint8_t {
    declared,  ///< the system's own, in its control frame
    moments,   ///< circular moments of angles, and the mean and covariance of the rest
    raw,       ///< the paper's: every component's weight, mean and covariance
  };

  static constexpr int harmonics = 4;
  /// Added to each variance, so that a state that is known exactly gives finite inputs.
  static constexpr double least_variance = 1e-30;

  /// Throws if the belief has the wrong form for them.
  Features(const System& system, Kind kind, const Belief& prior);

  [[nodiscard]] const std::vector<Feature>& list() const { return list_; }
  [[nodiscard]] std::string summary() const;
  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] const System& system() const { return system_; }
  /// Of the mixture that raw features need.
  [[nodiscard]] int components() const { return components_; }
  /// Discrete actions are the system's own, so they have none.
  [[nodiscard]] bool has_frame() const {
    return kind_ == Kind::declared && system_.control_frame() != nullptr &&
           system_.description().bound.actions.empty();
  }

  void compute(const Step& step, const Belief& belief, Block out);
  /// Turns controls in the features' frame into the system's. It follows `compute`.
  void to_system_frame(Step step, ConstBlock chosen, Block controls) const;

  /// After `compute` on the same belief, call these in this order.

  void pull_back_frame(Step step, ConstBlock chosen, Block controls);
  void pull_back(const Step& step, const Mixture& belief, Block out);

 private:
  void list_moments();
  void compute_in_chart(const Step& step, const Belief& belief, Block out);
  void pull_back_in_chart(const Step& step, const Mixture& belief, Block out) const;
  template <Pass pass>
  void circular_moments(const Mixture& belief, Block out) const;
  void circular_moments(const Belief& belief, Block out) const;
  template <Pass pass>
  void linear_moments(Block out) const;
  template <Pass pass>
  void raw_parameters(const Mixture& belief, Block out) const;

  [[nodiscard]] bool needs_moments() const {
    return kind_ == Kind::declared || (kind_ == Kind::moments && !lines_.empty());
  }
  [[nodiscard]] Block mean() const { return moments_.row_range(0, n_); }
  [[nodiscard]] Block covariance() const { return moments_.row_range(n_, triangle(n_)); }

  const System& system_;
  Kind kind_;
  Periods periods_;
  int n_, components_ = 0;
  std::vector<int> angles_, lines_;
  std::vector<Feature> list_;
  BeliefChart chart_;
  Buffer moment_storage_;
  Block moments_;
};

}  // namespace filterbench::neural
