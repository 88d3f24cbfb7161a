// How a typed system's state moves: "next" or "drift", and their noise.
#pragma once

#include "diffusion.hpp"
#include "typed_noise.hpp"

namespace filterbench::equations {

class Dynamics {
 public:
  Dynamics(const Arguments& arguments, Worksheet& sheet, const Description& system);

  [[nodiscard]] const Map& transition() const { return *transition_; }
  [[nodiscard]] Gaussians noise(double dt) const;

 private:
  void read_next(const Arguments& arguments, Worksheet& sheet);
  void read_drift(const Arguments& arguments, Worksheet& sheet, double dt);
  [[nodiscard]] Matrix linear_part(Graph& graph, const Expressions& drift) const;
  [[nodiscard]] Matrix intensity(const Arguments& arguments, Worksheet& sheet) const;

  int states_, controls_;
  std::unique_ptr<const Map> transition_;
  std::optional<TypedNoise> q_;
  std::optional<Diffusion> diffusion_;
};

}  // namespace filterbench::equations
