#include "bases/informed_gain.hpp"
#include "dense.hpp"
#include "gains.hpp"

namespace filterbench {
namespace {

/// Minimises the mean of (c - mean c + D g)^2, where D g = grad log rho . grad g + laplacian g.
struct Bellman : InformedGain {
  static Declaration declare() {
    return {"bellman", "The gradient with the least Bellman error; uses the true density",
            citations::feedback_particle_filter, BasisChoice::parameters("polynomial-gaussian")};
  }

  explicit Bellman(const Arguments& arguments) : InformedGain(arguments) {}

  [[nodiscard]] std::unique_ptr<GainFunction> solve(ConstBlock particles, ConstBlock forcing) override {
    const Basis basis(choice_, particles);
    const int size = basis.size();
    const RowMatrix centred = as_matrix(forcing).colwise() - as_matrix(forcing).rowwise().mean();
    Eigen::MatrixXd normal = Eigen::MatrixXd::Zero(size, size),
                    right = Eigen::MatrixXd::Zero(size, forcing.rows);
    Buffer slopes, generated, score;
    Basis::in_pieces(particles, [&](int first, ConstBlock x) {
      basis.evaluate(x, {}, slopes.shape(size * x.rows, x.columns), generated.shape(size, x.columns));
      density_.score(x, score.shape(x.rows, x.columns));
      auto applied = as_matrix(generated.block());
      for (int axis = 0; axis < x.rows; ++axis) {
        applied.array() += as_matrix(slopes.block().row_range(axis * size, size)).array().rowwise() *
                           as_matrix(score.block()).row(axis).array();
      }
      add_gram(applied.transpose(), normal);
      right -= applied.lazyProduct(centred.middleCols(first, x.columns).transpose());
    });
    return basis.gradient_of(solve_normal_equations(normal, right));
  }
};

}  // namespace

Plugin bellman_gain() { return plugin<Bellman>(); }

}  // namespace filterbench
