#include "cloud.hpp"
#include "dense.hpp"
#include "filterbench/algebra/small.hpp"
#include "filterbench/gain.hpp"
#include "gains.hpp"

namespace filterbench {
namespace {

/// A basis function: the product over some axes of the Chebyshev polynomials of these degrees.
struct Factor {
  int axis, degree;
};
using Products = std::vector<std::vector<Factor>>;

/// Powers of one coordinate up to `degree`, and products of several up to a total of `mixed_degree`.
Products polynomial_basis(int dimension, int degree, int mixed_degree, std::size_t most) {
  Products all;
  for (int axis = 0; axis < dimension; ++axis) {
    for (int power = 1; power <= degree; ++power) all.push_back({{axis, power}});
  }
  for (std::size_t k = 0; k < all.size() && all.size() <= most; ++k) {
    int total = 0;
    for (const Factor& factor : all[k]) total += factor.degree;
    for (int axis = all[k].back().axis + 1; axis < dimension; ++axis) {
      for (int power = 1; total + power <= std::min(degree, mixed_degree); ++power) {
        all.emplace_back(all[k]).push_back({axis, power});
      }
    }
  }
  return all;
}

class PolynomialGain : public GainFunction {
 public:
  PolynomialGain(Products basis, int degree, ConstBlock particles, const CentredCloud& cloud)
      : basis_(std::move(basis)),
        degree_(degree),
        low_(as_matrix(particles).rowwise().minCoeff()),
        width_((as_matrix(particles).rowwise().maxCoeff() - low_).cwiseMax(1e-300)) {
    const auto size = static_cast<int>(basis_.size());
    const int d = cloud.dimension();
    Buffer value_storage(size, cloud.count()), slope_storage(size * d, cloud.count());
    const Block values = value_storage.block(), slopes = slope_storage.block();
    for_each_function(
        particles, [&](Cursor at, int k, Pack value) { at.store(values, k, value); },
        [&](Cursor at, int k, int axis, Pack slope) { at.store(slopes, axis * size + k, slope); });

    // theta = M^-1 b, with M = <grad psi, grad psi'> and b = <psi, c - mean c>.
    Eigen::MatrixXd stiffness = Eigen::MatrixXd::Zero(size, size);
    for (int axis = 0; axis < d; ++axis)
      add_gram(as_matrix(slopes.row_range(axis * size, size)).transpose(), stiffness);
    stiffness.diagonal() *= 1 + 1e-13;  // for fewer distinct particles than functions
    coefficients_ = solve_definite(stiffness, as_matrix(values).lazyProduct(cloud.forcing));
  }

  void evaluate(ConstBlock x, Block gain) const override {
    fill(gain, 0);
    for_each_function(
        x, [](Cursor, int, Pack) {},
        [&](Cursor at, int k, int axis, Pack slope) {
          for (int c = 0; c < coefficients_.cols(); ++c)
            at.add(gain, c * x.rows + axis, coefficients_(k, c) * slope);
        });
  }

 private:
  /// Chebyshev polynomials over the particles' range span the same space as powers, but are well conditioned.
  void for_each_function(ConstBlock x, auto take_value, auto take_slope) const {
    const int row = degree_ + 1;
    auto value = small<Pack>(Size<dynamic>{x.rows * row}), slope = small<Pack>(Size<dynamic>{x.rows * row});
    sweep(x.columns, [&](Cursor at) {
      for (int axis = 0; axis < x.rows; ++axis) {
        Pack *t = &value[static_cast<std::size_t>(axis) * row],
             *dt = &slope[static_cast<std::size_t>(axis) * row];
        t[0] = 1.0, dt[0] = 0.0, dt[1] = 2 / width_[axis];
        // Polynomials explode outside the range, so there the gain keeps its value at the edge.
        t[1] = min(max((at.load(x, axis) - low_[axis]) * dt[1] - 1.0, -1.0), 1.0);
        for (int p = 2; p <= degree_; ++p) {
          t[p] = 2.0 * t[1] * t[p - 1] - t[p - 2];
          dt[p] = 2.0 * (dt[1] * t[p - 1] + t[1] * dt[p - 1]) - dt[p - 2];
        }
      }
      for (int k = 0; k < std::ssize(basis_); ++k) {
        const auto product = [&](int differentiated) {
          Pack result = 1.0;
          for (const auto [axis, degree] : basis_[k])
            result *= (axis == differentiated ? slope : value)[axis * row + degree];
          return result;
        };
        take_value(at, k, product(-1));
        for (const Factor& factor : basis_[k]) take_slope(at, k, factor.axis, product(factor.axis));
      }
    });
  }

  Products basis_;
  int degree_;
  Eigen::VectorXd low_, width_;
  Eigen::MatrixXd coefficients_;
};

class Galerkin : public Gain {
 public:
  static Declaration declare() {
    return {"galerkin",
            "The best gradient within a finite basis",
            "Yang, Laugesen, Mehta and Meyn (2016), Multivariable feedback particle filter",
            {{"basis", Type::text, R"("polynomial")", "Family of basis functions", one_of({"polynomial"})},
             {"degree", Type::integer, "5", "Highest power of one coordinate", between(1, 50)},
             {"mixed_degree", Type::integer, "2", "Highest total degree of a product of several coordinates",
              between(1, 50)}}};
  }

  explicit Galerkin(const Arguments& arguments)
      : degree_(arguments.integer("degree")),
        basis_(polynomial_basis(arguments.dimension(), degree_, arguments.integer("mixed_degree"),
                                most_functions)) {
    arguments.require(
        basis_.size() <= most_functions, "",
        "has more than " + std::to_string(most_functions) + " basis functions; lower degree or mixed_degree");
  }

  [[nodiscard]] std::unique_ptr<GainFunction> solve(ConstBlock particles, ConstBlock forcing) override {
    return std::make_unique<PolynomialGain>(basis_, degree_, particles, CentredCloud(particles, forcing));
  }

 private:
  static constexpr std::size_t most_functions = 2000;
  int degree_;
  Products basis_;
};

}  // namespace

Plugin galerkin_gain() { return plugin<Galerkin>(); }

}  // namespace filterbench
