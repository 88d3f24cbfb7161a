// The gain of the feedback particle filter: K = grad h, where h solves Poisson's equation
// div(rho grad h) = -rho (c - mean c) for a density rho that is known only through its particles.
#pragma once

#include <memory>

#include "filterbench/block.hpp"
#include "filterbench/gaussians.hpp"
#include "filterbench/random.hpp"

namespace filterbench {

/// A solution. It can be evaluated anywhere, because the filter holds it fixed while the particles move.
class GainFunction {
 public:
  virtual ~GainFunction() = default;
  /// Row channel * dimension + axis of `gain` receives that entry of K at each column of `x`.
  virtual void evaluate(ConstBlock x, Block gain) const = 0;
};

struct GainTraits {
  bool has_units =
      false;  ///< a hyperparameter is in the state's units, so a filter must not rescale the particles
  bool constant =
      false;  ///< it can only shift a cloud, so a filter must put the contraction in the innovation
  bool knows_density = false;  ///< it uses the problem's true density, an advantage that tables mark
};

/// One instance per thread.
class Gain {
 public:
  virtual ~Gain() = default;
  [[nodiscard]] virtual GainTraits traits() const { return {}; }
  /// `forcing` holds c at the equally weighted `particles`, a row per channel. The result outlives them, but
  /// not this object. A filter may pass fewer coordinates than the state has.
  [[nodiscard]] virtual std::unique_ptr<GainFunction> solve(ConstBlock particles, ConstBlock forcing) = 0;

  /// The caller gives it the stream of one trial, or of one episode's update, before it solves.
  void draw_from(const Random& stream) { random_ = stream; }

 protected:
  /// For `solve`. Pass it on to any gain that this one holds.
  Random& random() { return random_; }

 private:
  Random random_ = Random(0).of_episode(0);
};

/// What a problem can tell of itself at any points.
class KnownDensity {
 public:
  virtual ~KnownDensity() = default;
  virtual void forcing(ConstBlock x, Block values) const = 0;
  /// The gradient of the log density.
  virtual void score(ConstBlock x, Block gradient) const = 0;
  /// The density of each coordinate, if that is a Gaussian mixture.
  [[nodiscard]] virtual Gaussians marginal() const { return {}; }
};

/// A density and a forcing function of one channel, on which gains are compared. Shared by all threads.
class Problem {
 public:
  virtual ~Problem() = default;
  [[nodiscard]] virtual int dimension() const = 0;
  virtual void sample(Random random, Block particles, Block forcing) const = 0;
  /// Each is null if it is not known.
  [[nodiscard]] virtual const GainFunction* exact() const { return nullptr; }
  [[nodiscard]] virtual const KnownDensity* density() const { return nullptr; }
  /// Not 0 for a problem that is one given set of particles.
  [[nodiscard]] virtual int fixed_particles() const { return 0; }
};

}  // namespace filterbench
