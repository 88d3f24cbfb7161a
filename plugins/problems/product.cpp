#include "product.hpp"

#include <map>
#include <numeric>

#include "filterbench/noise.hpp"

namespace filterbench {
namespace {

const std::map<std::string, double (*)(double)> forcings{
    {"x", [](double x) { return x; }},
    {"x^2", [](double x) { return x * x; }},
    {"tanh", [](double x) { return std::tanh(x); }},
    {"indicators", [](double x) { return abs(x) > 1 && abs(x) < 3 ? std::copysign(1.0, x) : 0.0; }}};

/// Uniformly distributed, by orthogonalising normal rows.
Matrix random_rotation(int dimension, int seed) {
  Buffer draws(dimension, dimension);
  const Block rows = draws.block();
  Random(seed).of_episode(0).normal(rows);
  Matrix rotation(dimension, dimension);
  for (int i = 0; i < dimension; ++i) {
    for (int j = 0; j <= i; ++j) {
      const double dot = std::inner_product(rows.row(i), rows.row(i) + dimension, rows.row(j), 0.0);
      for (int k = 0; k < dimension; ++k)
        rotation(i, k) = rows(i, k) = j < i ? rows(i, k) - dot * rows(j, k) : rows(i, k) / std::sqrt(dot);
    }
  }
  return rotation;
}

}  // namespace

std::vector<Parameter> ProductProblem::parameters(std::vector<Parameter> own) {
  own.push_back({"dimension", Type::integer, "1", "Number of independent coordinates", between(1, 1000)});
  own.push_back({"forcing", Type::text, R"("x")",
                 "The forcing, summed over the coordinates; indicators is 1 on (1, 3) and -1 on (-3, -1)",
                 one_of({"x", "x^2", "tanh", "indicators"})});
  own.push_back({"rotation", Type::integer, "0",
                 "If not 0, the seed of a random rotation of the whole problem", between(0, 1e9)});
  return own;
}

ProductProblem::ProductProblem(const Arguments& arguments, Marginal marginal)
    : marginal_(std::move(marginal)),
      forcing_(forcings.at(arguments.text("forcing"))),
      rotated_(arguments.integer("rotation") != 0),
      rotation_(random_rotation(arguments.integer("dimension"), arguments.integer("rotation"))) {
  tabulate();
}

double ProductProblem::place_of(double node) const {
  return marginal_.centre + marginal_.scale * std::sinh(table_.origin[0] + node * table_.spacing[0]);
}

/// K = -(1 / rho) times the integral of (c - mean c) rho up to x, by the two-point Gauss rule in each cell.
/// Each half integrates from its own tail, which avoids cancellation.
void ProductProblem::tabulate() {
  constexpr int nodes = 16384;
  const auto stretched = [&](double x) { return std::asinh((x - marginal_.centre) / marginal_.scale); };
  table_ = {.points = {nodes, 1},
            .origin = {stretched(marginal_.low)},
            .spacing = {(stretched(marginal_.high) - stretched(marginal_.low)) / (nodes - 1), 1}};
  std::vector<double> masses(nodes), moments(nodes);  // of the cell before each node
  for (int i = 1; i < nodes; ++i) {
    const double from = place_of(i - 1), width = place_of(i) - from;
    for (const double fraction : {0.5 - std::sqrt(1.0 / 12), 0.5 + std::sqrt(1.0 / 12)}) {
      const double mass = 0.5 * width * marginal_.density(from + fraction * width);
      masses[i] += mass;
      moments[i] += mass * forcing_(from + fraction * width);
    }
  }
  std::partial_sum(masses.begin(), masses.end(), std::back_inserter(cumulative_));
  const double mean = std::reduce(moments.begin(), moments.end()) / cumulative_.back();
  const auto middle =
      static_cast<int>(std::ranges::lower_bound(cumulative_, cumulative_.back() / 2) - cumulative_.begin());
  gains_.resize(nodes);
  for (int i = 1; i < middle; ++i) gains_[i] = gains_[i - 1] - (moments[i] - mean * masses[i]);
  for (int i = nodes - 2; i >= middle; --i)
    gains_[i] = gains_[i + 1] + (moments[i + 1] - mean * masses[i + 1]);
  for (int i = 0; i < nodes; ++i) gains_[i] /= marginal_.density(place_of(i)) + 1e-300;
}

void ProductProblem::rotate(ConstBlock from, Block to, bool back) const {
  if (!rotated_) return copy(from, to);
  sweep(from.columns, [&](Cursor at) {
    for (int i = 0; i < from.rows; ++i) {
      Pack total = 0.0;
      for (int j = 0; j < from.rows; ++j)
        total += (back ? rotation_(j, i) : rotation_(i, j)) * at.load(from, j);
      at.store(to, i, total);
    }
  });
}

Buffer ProductProblem::unrotated(ConstBlock x) const {
  Buffer own(x.rows, x.columns);
  rotate(x, own.block(), true);
  return own;
}

void ProductProblem::sample(Random random, Block particles, Block forcing_values) const {
  Buffer storage(particles.rows, particles.columns);
  const Block own = storage.block();
  if (marginal_.mixture.empty()) {
    random.uniform(own);
    for (int i = 0; i < own.rows; ++i) {
      for (double& draw : std::span(own.row(i), own.columns)) {
        const double level = draw * cumulative_.back();
        const auto above = std::ranges::lower_bound(cumulative_, level);
        draw = place_of(static_cast<double>(above - cumulative_.begin()) -
                        (*above - level) / (*above - above[-1]));
      }
    }
  } else {
    Sampler sampler;
    for (int i = 0; i < own.rows; ++i) sampler.add(terms_of(marginal_.mixture), random, own.row_range(i, 1));
  }
  rotate(own, particles, false);
  forcing(particles, forcing_values);
}

void ProductProblem::forcing(ConstBlock x, Block values) const {
  const Buffer own = unrotated(x);
  fill(values, 0);
  for (int i = 0; i < x.rows; ++i) {
    for (int column = 0; column < x.columns; ++column) values(0, column) += forcing_(own.block()(i, column));
  }
}

void ProductProblem::score(ConstBlock x, Block gradient) const {
  Buffer storage = unrotated(x);
  const Block own = storage.block();
  for (int i = 0; i < x.rows; ++i)
    sweep(x.columns, [&](Cursor at) { at.store(own, i, marginal_.score(at.load(own, i))); });
  rotate(own, gradient, false);
}

void ProductProblem::evaluate(ConstBlock x, Block gain) const {
  const auto read = [&](double at) {
    const double z = (at - marginal_.centre) / marginal_.scale,
                 stretched = std::copysign(std::log(abs(z) + std::sqrt(1 + z * z)), z);
    return table_.interpolate({(stretched - table_.origin[0]) / table_.spacing[0], 0}, not_a_number,
                              [&](int node) { return gains_[node]; });
  };
  Buffer storage = unrotated(x);
  const Block own = storage.block();
  for (int i = 0; i < x.rows; ++i) std::transform(own.row(i), own.row(i) + x.columns, own.row(i), read);
  rotate(own, gain, false);
}

}  // namespace filterbench
