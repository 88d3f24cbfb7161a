#include "filterbench/noise.hpp"
#include "systems.hpp"

namespace filterbench {
namespace {

/// A x + B u. Its Jacobian is A, so nothing need be differentiated.
class LinearMap final : public Map {
 public:
  LinearMap(Matrix a, const Matrix& b) : a_(std::move(a)), rows_(a_.rows) {
    for (int i = 0; i < a_.rows; ++i) {
      for (int j = 0; j < a_.columns + b.columns; ++j) {
        const bool of_state = j < a_.columns;
        const Entry entry = of_state ? Entry{j, a_(i, j)} : Entry{j - a_.columns, b(i, j - a_.columns)};
        if (entry.factor != 0) (of_state ? rows_[i].states : rows_[i].controls).push_back(entry);
      }
    }
  }

  void evaluate(const Step& step, ConstBlock x, Block value, Block jacobian) const override {
    sweep(1, x.columns, [&](Cursor at, Cursor /*episode*/) {
      for (int i = 0; i < a_.rows; ++i) {
        Pack total = 0.0;
        for (const auto [j, factor] : rows_[i].states) total += factor * at.load(x, j);
        for (const auto [j, factor] : rows_[i].controls)
          total += factor * episode_of(at, step).load(step.controls, j);
        at.store(value, i, total);
      }
      for (int entry = 0; entry < jacobian.rows; ++entry) at.store(jacobian, entry, a_.values[entry]);
    });
  }

  void pull_back(const Step& step, ConstBlock x, Block value, Block /*jacobian*/) const override {
    sweep(x.columns, [&](Cursor at) {
      for (int i = 0; i < a_.rows; ++i) {
        const Pack adjoint = at.load(value.adjoints(), i);
        for (const auto [j, factor] : rows_[i].states) at.add(x.adjoints(), j, factor * adjoint);
        if (step.controls.adjoint == nullptr) continue;
        for (const auto [j, factor] : rows_[i].controls)
          episode_of(at, step).add(step.controls.adjoints(), j, factor * adjoint);
      }
    });
  }

 private:
  struct Entry {
    int column;
    double factor;
  };

  /// The entries that are not 0.
  struct Row {
    std::vector<Entry> states, controls;
  };

  /// The columns of the controls repeat along those of the points.
  static Cursor episode_of(Cursor at, const Step& step) {
    return {at.column % padded(step.controls.columns)};
  }

  Matrix a_;
  std::vector<Row> rows_;
};

class LinearGaussian : public System {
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
      : System(describe(arguments)),
        f_(arguments.matrix("F"), control_matrix(arguments)),
        h_(observation_matrix(arguments), Matrix()) {}

  [[nodiscard]] const Map& transition() const override { return f_; }
  [[nodiscard]] const Map& observation() const override { return h_; }

 private:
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

  LinearMap f_, h_;
};

}  // namespace

Plugin linear_gaussian_system() { return plugin<LinearGaussian>(); }

}  // namespace filterbench
