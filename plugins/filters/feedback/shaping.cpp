#include "shaping.hpp"

#include <Eigen/Eigenvalues>
#include <ranges>

#include "rows.hpp"

namespace filterbench::feedback {
namespace {

// The least that kept 50 particles on the Lorenz-63 attractor, with a margin.
constexpr double blending = 6, inflation = 2, most_inflation = 0.5;

/// Of two coordinates.
struct Turn {
  int i, j;
  double sine, cosine;

  void apply(Block z, double sense = 1) const {
    const double s = sense * sine, c = cosine;
    sweep(z.columns, [&](Cursor at) {
      const Pack a = at.load(z, i), b = at.load(z, j);
      at.store(z, i, c * a - s * b);
      at.store(z, j, s * a + c * b);
    });
  }
};

/// The mean of z z', as its eigenvalues and eigenvectors.
class SecondMoments {
 public:
  explicit SecondMoments(ConstBlock z) {
    Eigen::MatrixXd moments(z.rows, z.rows);
    for_each_entry(z.rows, Entries::all, [&](int /*entry*/, int i, int j) {
      moments(i, j) =
          sum_columns(z.columns, [&](int c) { return Cursor{c}.load(z, i) * Cursor{c}.load(z, j); }) /
          z.columns;
    });
    spectrum_.compute(moments);
  }

  /// With this function applied to the eigenvalues.
  [[nodiscard]] Eigen::MatrixXd mapped(auto function) const {
    const Eigen::MatrixXd& axes = spectrum_.eigenvectors();
    return (axes * spectrum_.eigenvalues().unaryExpr(function).asDiagonal())
        .eval()
        .lazyProduct(axes.transpose());
  }

 private:
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> spectrum_;
};

}  // namespace

void Shaping::multiply(const Eigen::MatrixXd& map, Block z) {
  const ConstBlock old = old_.assign(z);
  fill(z, 0);
  for (int i = 0; i < z.rows; ++i) {
    for (int j = 0; j < z.rows; ++j) rows::add_multiple(map(i, j), old, j, z, i);
  }
}

void Shaping::match_moments(Block z) {
  if (z.rows == 0) return;
  for (int i = 0; i < z.rows; ++i) rows::centre(z, i);
  multiply(SecondMoments(z).mapped([](double variance) { return 1 / std::sqrt(std::max(variance, 1e-6)); }),
           z);
}

int Shaping::match_shape(Block z, Block target, ConstBlock weights, Random& random) {
  const int d = z.rows, passes = d == 1 ? 1 : 3;
  std::vector<Turn> turns;
  const auto turn_both = [&](auto angle) {
    for (int i = 1; i < d; ++i) {
      const auto [sine, cosine] = sincos(angle());
      turns.push_back({i, static_cast<int>(i * random.uniform()), sine, cosine});
      turns.back().apply(z);
      turns.back().apply(target);
    }
  };
  const auto at_random = [&] { return 2 * pi * random.uniform(); };
  turn_both(at_random);
  cells_.apply(z, {target, weights});
  for (int pass = 0; pass < passes; ++pass) {
    turn_both([&] { return d == 2 ? pi / 2 / passes : at_random(); });  // in the plane, evenly spaced
    for (int i = 0; i < d; ++i) marginals_.apply(z.row_range(i, 1), {target.row_range(i, 1), weights});
  }
  for (const Turn& turn : std::views::reverse(turns)) turn.apply(z, -1), turn.apply(target, -1);
  return 1 + passes * d;
}

void Shaping::renew(Block z, ConstBlock cloud, double effective, const Renewal& renewal, Random& random) {
  const double lost = 1 - effective / cloud.columns, parameters = z.rows + 1;
  if (z.rows == 0 || lost < 1e-12) return match_moments(z);
  const SecondMoments before(cloud);
  double blend = lost * blending * parameters / z.columns;
  if (!renewal.is_last) {
    // Stages that travel would press the cloud against its own edge, unless each gave it new tails.
    Eigen::VectorXd shift(z.rows);
    for (int i = 0; i < z.rows; ++i) shift[i] = as_matrix(cloud).row(i).mean();
    const Eigen::MatrixXd inverse = before.mapped([](double moment) { return 1 / std::max(moment, 1e-6); });
    blend += square(shift.dot(inverse.lazyProduct(shift)));
  }
  const Block noise = noise_.shape(z.rows, z.columns);
  random.normal(noise);
  for (int i = 0; i < z.rows; ++i)
    rows::add_multiple(std::sqrt(std::min(blend, renewal.most_blend)), noise, i, z, i);
  match_moments(z);
  if (!renewal.widens) return;
  const double bias = lost / effective,
               widening = std::min(most_inflation, inflation * parameters / effective);
  multiply(before.mapped([&](double moment) {
    return std::sqrt(1 + bias + widening * (1 - 1 / std::max(moment, 1.0)));
  }),
           z);
}

}  // namespace filterbench::feedback
