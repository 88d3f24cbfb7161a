// The base of controllers that try a fixed set of controls and apply the best.
#pragma once

#include "filterbench/controller.hpp"
#include "filterbench/parameters.hpp"

namespace filterbench {

class CandidateSearch : public Controller {
 public:
  void decide(const Step& step, const Belief& belief, Random random, Block controls) final;

 protected:
  static Parameter candidates_parameter();
  explicit CandidateSearch(const Arguments& arguments);

  /// Called once per decision, before the candidates are assessed.
  virtual void prepare(const Belief& /*belief*/, Random /*random*/) {}

  /// Fills `cost` for each episode if `step.controls` were applied. The lowest wins, and the first wins a
  /// tie.
  virtual void assess(const Step& step, const Belief& belief, Random random, Block cost) = 0;

  /// The criterion and the remedy, for the error raised when a finite belief has no finite lowest cost.
  [[nodiscard]] virtual std::string why_not_finite() const = 0;

 private:
  void require_finite_costs(const Step& step, const Belief& belief) const;

  std::vector<std::vector<double>> candidates_;
  Buffer trial_, cost_, lowest_;
};

}  // namespace filterbench
