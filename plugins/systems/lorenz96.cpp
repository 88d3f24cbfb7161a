#include "chaotic_flow.hpp"

namespace filterbench {
namespace {

class Lorenz96 : public ChaoticFlow<Lorenz96> {
 public:
  static constexpr Sizes sizes{.controls = 0};

  static Declaration declare() {
    return {"lorenz96", "Lorenz's chaotic ring of weather variables, with every state observed",
            "Sakov and Oke (2008), A deterministic formulation of the ensemble Kalman filter",
            with_shared({{"states", Type::integer, optional, "Number of states; if left out, dimension",
                          between(4, 1e5)},
                         {"dimension", Type::integer, "40", "Another name for states", between(4, 1e5)},
                         {"forcing", Type::number, "8", "The constant F"},
                         {"prior", Type::mixture, optional,
                          "The state at step 0; if left out, mean (1, 0, ...) and covariance 0.001 I"}},
                        "0.05", "1", "1")};
  }

  explicit Lorenz96(const Arguments& arguments)
      : ChaoticFlow(arguments, Space::numbered("x", size(arguments)), prior(arguments), 400),
        forcing_(arguments.number("forcing")) {}

  /// dx[i]/dt = (x[i + 1] - x[i - 2]) x[i - 1] - x[i] + F, around the ring.
  void rate(const auto& x, auto& out) const {
    const auto n = static_cast<int>(x.size());
    for (int i = 0, previous = n - 1, earlier = n - 2; i < n; earlier = std::exchange(previous, i++))
      out[i] = (x[i + 1 < n ? i + 1 : 0] - x[earlier]) * x[previous] - x[i] + forcing_;
  }

 private:
  static int size(const Arguments& arguments) {
    constexpr int usual = 40;
    const int dimension = arguments.integer("dimension");
    if (!arguments.has("states")) return dimension;
    arguments.require(dimension == usual || dimension == arguments.integer("states"), "dimension",
                      R"(is another name for "states", and disagrees with it; give only "states")");
    return arguments.integer("states");
  }

  static Gaussians prior(const Arguments& arguments) {
    const int n = size(arguments);
    if (arguments.has("prior")) return distribution(arguments, "prior", n);
    Gaussians near_first_axis = zero_mean(Covariance::scalar(n, 0.001));
    near_first_axis[0].mean[0] = 1;
    return near_first_axis;
  }

  double forcing_;
};

}  // namespace

Plugin lorenz96_system() { return plugin<Lorenz96>(); }

}  // namespace filterbench
