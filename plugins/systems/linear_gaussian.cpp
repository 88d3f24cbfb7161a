#include "filterbench/model.hpp"
#include "filterbench/noise.hpp"
#include "systems.hpp"

namespace filterbench {
namespace {

class LinearGaussian : public Model<LinearGaussian> {
 public:
  static Declaration declare() {
    return {"linear-gaussian",
            "x' = F x + B u + w and y = H x + v, for which the Kalman filter is exact",
            "Kalman (1960), A new approach to linear filtering and prediction problems",
            {{"F", Type::matrix, "[[1]]", "Transition matrix"},
             {"H", Type::matrix, optional, "Observation matrix; the identity if left out"},
             {"Q", Type::mixture, optional, "Process noise; the identity if left out"},
             {"R", Type::mixture, optional, "Observation noise; the identity if left out"},
             {"prior", Type::mixture, optional, "The state at step 0; standard normal if left out"},
             {"B", Type::matrix, optional, "Control matrix; no controls if left out"},
             {"max_control", Type::number, "1", "Bound on each control", at_least(0)},
             {"observed_at_start", Type::flag, "true", "Whether step 0 is observed"}}};
  }

  explicit LinearGaussian(const Arguments& arguments)
      : Model(describe(arguments)),
        f_(arguments.matrix("F")),
        h_(observation_matrix(arguments)),
        b_(control_matrix(arguments)) {}

  template <class T>
  void next(const Point<T>& at, std::span<T> x) const {
    std::ranges::fill(x, T(0.0));
    add_product(f_, at.x, x);
    add_product(b_, at.u, x);
  }

  template <class T>
  void observe(const Point<T>& at, std::span<T> y) const {
    std::ranges::fill(y, T(0.0));
    add_product(h_, at.x, y);
  }

 private:
  template <class T>
  static void add_product(const Matrix& matrix, std::span<const T> x, std::span<T> out) {
    for (int i = 0; i < matrix.rows; ++i) {
      T total = out[i];
      for (int j = 0; j < matrix.columns; ++j) {
        if (matrix(i, j) != 0) total += matrix(i, j) * x[j];
      }
      out[i] = total;
    }
  }

  static Matrix identity(int n) { return Matrix::diagonal(std::vector(n, 1.0)); }

  static Matrix observation_matrix(const Arguments& arguments) {
    return arguments.has("H") ? arguments.matrix("H") : identity(arguments.matrix("F").rows);
  }

  static Matrix control_matrix(const Arguments& arguments) {
    return arguments.has("B") ? arguments.matrix("B") : Matrix(arguments.matrix("F").rows, 0);
  }

  static Description describe(const Arguments& arguments) {
    const Matrix f = arguments.matrix("F"), h = observation_matrix(arguments), b = control_matrix(arguments);
    const int n = f.rows;
    const auto expect = [&](const std::string& name, int found, int wanted, const std::string& what,
                            const std::string& source) {
      arguments.check(found == wanted, name,
                      "has " + std::to_string(found) + " " + what + " but needs " + std::to_string(wanted) +
                          ", one for each row of " + source);
    };
    const auto distribution = [&](const std::string& name, int size, const std::string& source) {
      Gaussians given = arguments.has(name) ? arguments.mixture(name, size) : zero_mean(identity(size));
      expect(name, given[0].covariance.rows, size, "coordinates", source);
      return given;
    };
    expect("F", f.columns, n, "columns", "F");
    expect("H", h.columns, n, "columns", "F");
    expect("B", b.rows, n, "rows", "F");
    Description description{.states = Space::numbered("x", n),
                            .channels = Space::numbered("y", h.rows),
                            .controls = Space::numbered("u", b.columns),
                            .bound = {std::vector(b.columns, arguments.number("max_control"))},
                            .prior = distribution("prior", n, "F"),
                            .process_noise = distribution("Q", n, "F"),
                            .observation_noise = distribution("R", h.rows, "H"),
                            .observed_at_start = arguments.flag("observed_at_start")};
    require_density(arguments, description.observation_noise);
    return description;
  }

  Matrix f_, h_, b_;
};

}  // namespace

Plugin linear_gaussian_system() { return plugin<LinearGaussian>(); }

}  // namespace filterbench
