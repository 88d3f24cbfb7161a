// The gain of the feedback particle filter: K = grad h, where h solves Poisson's equation
// div(rho grad h) = -rho (c - mean c) for a density rho that is known only through its particles.
#pragma once

#include <memory>

#include "filterbench/block.hpp"
#include "filterbench/random.hpp"

namespace filterbench {

/// A solution. It can be evaluated anywhere, because the filter holds it fixed while the particles move.
class GainFunction {
 public:
  virtual ~GainFunction() = default;
  /// Row channel * dimension + axis of `gain` receives that entry of K at each column of `x`.
  virtual void evaluate(ConstBlock x, Block gain) const = 0;
};

/// One instance per thread.
class Gain {
 public:
  virtual ~Gain() = default;
  /// `forcing` holds c at the equally weighted `particles`, a row per channel. The result outlives them.
  [[nodiscard]] virtual std::unique_ptr<GainFunction> solve(ConstBlock particles, ConstBlock forcing) = 0;
};

/// A density and a forcing function of one channel, on which gains are compared. Shared by all threads.
class Problem {
 public:
  virtual ~Problem() = default;
  [[nodiscard]] virtual int dimension() const = 0;
  virtual void sample(Random random, Block particles, Block forcing) const = 0;
  /// Null if the answer is not known.
  [[nodiscard]] virtual const GainFunction* exact() const = 0;
};

}  // namespace filterbench
