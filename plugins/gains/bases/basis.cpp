#include "basis.hpp"

#include "filterbench/algebra/dual.hpp"
#include "filterbench/algebra/small.hpp"
#include "gains/dense.hpp"

namespace filterbench {
namespace {

constexpr std::size_t most_functions = 2000;

struct BasisGain : GainFunction {
  Basis basis;
  Eigen::MatrixXd coefficients;

  BasisGain(Basis functions, Eigen::MatrixXd weights)
      : basis(std::move(functions)), coefficients(std::move(weights)) {}

  void evaluate(ConstBlock x, Block gain) const override {
    Buffer slopes;
    fill(gain, 0);
    Basis::in_pieces(x, [&](int first, ConstBlock piece) {
      basis.evaluate(piece, {}, slopes.shape(basis.size() * x.rows, piece.columns), {});
      for (int row = 0; row < gain.rows; ++row) {
        for (int k = 0; k < basis.size(); ++k) {
          as_matrix(gain.column_range(first, piece.columns)).row(row) +=
              coefficients(k, row / x.rows) * as_matrix(slopes.block()).row(row % x.rows * basis.size() + k);
        }
      }
    });
  }
};

}  // namespace

std::vector<Parameter> BasisChoice::parameters(const std::string& usual_family) {
  return {{"basis", Type::text, '"' + usual_family + '"',
           "Powers; x with sines and cosines; or x with powers times each Gaussian of the true density",
           one_of({"polynomial", "fourier", "polynomial-gaussian"})},
          {"degree", Type::integer, optional, "Highest power or harmonic of one coordinate; 5 if left out",
           between(1, 50)},
          {"mixed_degree", Type::integer, "2", "Highest total degree of a product of several coordinates",
           between(1, 50)},
          {"damping", Type::number, optional,
           "Pull toward an affine gain, relative to the particles' own; if left out, 0.2 for polynomials "
           "of no given degree and otherwise 0",
           at_least(0)}};
}

BasisChoice::BasisChoice(const Arguments& arguments)
    : degree(static_cast<int>(arguments.given("degree").value_or(5))),
      mixed_degree(arguments.integer("mixed_degree")),
      damping(arguments.given("damping").value_or(
          arguments.text("basis") == "polynomial" && !arguments.has("degree") ? 0.2 : 0)) {
  if (arguments.text("basis") == "fourier") family = Family::fourier;
  if (arguments.text("basis") == "polynomial-gaussian") {
    family = Family::polynomial_gaussian;
    if (arguments.problem() != nullptr && arguments.problem()->density() != nullptr)
      modes = arguments.problem()->density()->marginal();
    arguments.require(
        !modes.empty(), "basis",
        "polynomial-gaussian needs a gain problem whose coordinates are known Gaussian mixtures");
  }
  arguments.require(
      Basis(*this, Buffer(arguments.dimension(), 1).block()).size() <= static_cast<int>(most_functions), "",
      "has more than " + std::to_string(most_functions) + " basis functions; lower degree or mixed_degree");
}

Basis::Basis(const BasisChoice& choice, ConstBlock points)
    : choice_(choice),
      low_(as_matrix(points).rowwise().minCoeff()),
      width_((as_matrix(points).rowwise().maxCoeff() - low_).cwiseMax(1e-100)) {
  using enum BasisChoice::Family;
  if (choice.family != polynomial) degrees_.push_back(1);  // x itself, for the constant gain
  const std::size_t per_degree = choice.family == polynomial ? 1
                                 : choice.family == fourier  ? 2
                                                             : choice.modes.size();
  for (int degree = 1; degree <= choice.degree; ++degree) degrees_.insert(degrees_.end(), per_degree, degree);

  const auto count = static_cast<int>(degrees_.size());
  for (int axis = 0; axis < points.rows; ++axis) {
    for (int index = 0; index < count; ++index) products_.push_back({{axis, index}});
  }
  for (std::size_t k = 0; k < products_.size() && products_.size() <= most_functions; ++k) {
    int total = 0;
    for (const Factor& factor : products_[k]) total += degrees_[factor.index];
    for (int axis = products_[k].back().axis + 1; axis < points.rows; ++axis) {
      for (int index = 0;
           index < count && total + degrees_[index] <= std::min(choice.degree, choice.mixed_degree);
           ++index) {
        products_.emplace_back(products_[k]).push_back({axis, index});
      }
    }
  }
}

template <class T>
void Basis::functions_of(int axis, Pack x, T* out) const {
  using enum BasisChoice::Family;
  // Beyond the points a polynomial explodes and a wave repeats, so there the gain keeps its value at the
  // edge.
  const T at(
      {choice_.family == polynomial_gaussian ? x : min(max(x, low_[axis]), low_[axis] + width_[axis]), 0}, 0);
  const T t = (at - low_[axis]) * (2 / width_[axis]) - 1.0;
  out[0] = t;
  if (choice_.family == polynomial) {  // Chebyshev's span the same space as powers, but are well conditioned
    for (int k = 1; k < choice_.degree; ++k) out[k] = 2.0 * t * out[k - 1] - (k == 1 ? T(1.0) : out[k - 2]);
  } else if (choice_.family == fourier) {  // the period is longer than the range, whose ends need not match
    for (int k = 1; k <= choice_.degree; ++k) {
      const auto wave = sincos(0.75 * pi * k * t);
      out[2 * k - 1] = wave.sin, out[2 * k] = wave.cos;
    }
  } else {
    for (std::size_t j = 0; j < choice_.modes.size(); ++j) {
      T term = exp(-0.5 * square(at - choice_.modes[j].mean[0]) / choice_.modes[j].covariance(0, 0));
      for (int k = 0; k < choice_.degree; ++k) out[1 + k * choice_.modes.size() + j] = term *= at;
    }
  }
}

void Basis::evaluate(ConstBlock x, Block values, Block slopes, Block laplacians) const {
  const auto count = static_cast<int>(degrees_.size());
  auto table = small<Dual<Dual<Pack, 1>, 1>>(Size<dynamic>{x.rows * count});
  fill(slopes, 0);
  sweep(x.columns, [&](Cursor at) {
    for (int axis = 0; axis < x.rows; ++axis) functions_of(axis, at.load(x, axis), &table[axis * count]);
    for (int k = 0; k < size(); ++k) {
      const auto derivative = [&](int along, int order) {
        Pack result = 1.0;
        for (const auto [axis, index] : products_[k]) {
          const auto& function = table[axis * count + index];
          result *= axis != along ? function.value.value
                    : order == 1  ? function.value.slope[0]
                                  : function.slope[0].slope[0];
        }
        return result;
      };
      if (!values.empty()) at.store(values, k, derivative(-1, 0));
      Pack laplacian = 0.0;
      for (const Factor& factor : products_[k]) {
        at.store(slopes, factor.axis * size() + k, derivative(factor.axis, 1));
        laplacian += derivative(factor.axis, 2);
      }
      if (!laplacians.empty()) at.store(laplacians, k, laplacian);
    }
  });
}

std::unique_ptr<GainFunction> Basis::gradient_of(Eigen::MatrixXd coefficients) const {
  return std::make_unique<BasisGain>(*this, std::move(coefficients));
}

std::unique_ptr<GainFunction> Basis::project(ConstBlock points, ConstBlock forcing) const {
  const RowMatrix centred = as_matrix(forcing).colwise() - as_matrix(forcing).rowwise().mean();
  Eigen::MatrixXd stiffness = Eigen::MatrixXd::Zero(size(), size()),
                  load = Eigen::MatrixXd::Zero(size(), forcing.rows);
  std::vector<std::vector<int>> varying(points.rows);  // the functions that depend on each axis
  for (int k = 0; k < size(); ++k) {
    for (const Factor& factor : products_[k]) varying[factor.axis].push_back(k);
  }
  Buffer values, slopes;
  in_pieces(points, [&](int first, ConstBlock x) {
    evaluate(x, values.shape(size(), x.columns), slopes.shape(size() * x.rows, x.columns), {});
    for (int axis = 0; axis < x.rows; ++axis) {
      const std::vector<int>& own = varying[axis];
      Eigen::MatrixXd part = stiffness(own, own);
      add_gram(as_matrix(slopes.block().row_range(axis * size(), size()))(own, Eigen::all).transpose(), part);
      stiffness(own, own) = part;
    }
    load += as_matrix(values.block()).lazyProduct(centred.middleCols(first, x.columns).transpose());
  });
  // Where there are only a few particles, such as a straggler far from the rest, nothing else restrains the
  // higher terms.
  for (int k = 0; k < size(); ++k) {
    int total = 0;
    double steepness = 0;
    for (const auto [axis, index] : products_[k])
      total += degrees_[index], steepness += square(2 * degrees_[index] / width_[axis]);
    if (total > 2) stiffness(k, k) += choice_.damping * points.columns * steepness;
  }
  return gradient_of(solve_normal_equations(stiffness, load));
}

}  // namespace filterbench
