// dx = (A x + b) dt + G dW, solved exactly.
#pragma once

#include <memory>

#include "filterbench/eigen.hpp"
#include "filterbench/system.hpp"

namespace filterbench::equations {

class LinearDrift {
 public:
  /// `intensity` is G G'.
  LinearDrift(const Matrix& a, const Matrix& intensity);

  /// exp(A dt), and beside it the integral of exp(A s) from 0 to dt.
  [[nodiscard]] RowMatrix response(double dt) const;
  /// The integral of exp(A s) G G' exp(A' s) from 0 to dt.
  [[nodiscard]] Matrix covariance(double dt) const;

 private:
  /// Halves `dt` until the series converge quickly, and returns how often.
  int halve(double& dt) const;

  double rate_;  ///< a norm of A, by which time is scaled
  /// The terms of the Taylor series of exp(A s), and of the two integrals over s.
  std::vector<RowMatrix> flow_, forcing_, noise_;
};

/// The transition without its noise, where b is held over the interval.
class LinearFlow final : public Map {
 public:
  /// `forcing` is b, which does not depend on the state, and names the drift's formulas.
  LinearFlow(std::shared_ptr<const LinearDrift> drift, std::unique_ptr<const Map> forcing, bool is_forced,
             double usual_dt);

  void evaluate(const Step& step, ConstBlock x, Block value, Block jacobian) const override;
  void pull_back(const Step& step, ConstBlock x, Block value, Block jacobian) const override;
  [[nodiscard]] std::string formula(int output) const override { return forcing_->formula(output); }

 private:
  [[nodiscard]] const RowMatrix& response(double dt) const;

  std::shared_ptr<const LinearDrift> drift_;
  std::unique_ptr<const Map> forcing_;
  bool is_forced_;
  double usual_dt_;
  RowMatrix usual_response_;
};

}  // namespace filterbench::equations
