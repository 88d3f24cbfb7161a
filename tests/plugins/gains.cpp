#include "filterbench/eigen.hpp"
#include "support/checks.hpp"

namespace filterbench::testing {
namespace {

Buffer block_of(const Json& rows) {
  Buffer buffer(static_cast<int>(rows.size()), static_cast<int>(rows[0].size()));
  for (int i = 0; i < std::ssize(rows); ++i)
    std::ranges::copy(rows[i].get<std::vector<double>>(), buffer.block().row(i));
  return buffer;
}

Buffer gain_at_particles(const Json& gain, ConstBlock x, ConstBlock forcing) {
  Buffer result(x.rows * forcing.rows, x.columns);
  recipe(host::Kind::gain, gain)
      .build<Gain>({.dimension = x.rows})
      ->solve(x, forcing)
      ->evaluate(x, result.block());
  return result;
}

TEST_CASE("kernel and RKHS gains match the dense NumPy solvers") {
  const Json cases = Json::parse(host::read_text(SOURCE_DIR "/tests/plugins/reference_gains.json"));
  CHECK(cases.size() == 9);
  for (const Json& reference : cases) {
    CAPTURE(reference["gain"].dump());
    const Buffer x = block_of(reference["x"]), forcing = block_of(reference["forcing"]),
                 answer = block_of(reference["answer"]);
    const Buffer found = gain_at_particles(reference["gain"], x.block(), forcing.block());
    CHECK((as_matrix(found.block()) - as_matrix(answer.block())).norm() <
          1e-6 * as_matrix(answer.block()).norm());
  }
}

TEST_CASE("the bimodal problem's exact gain has its known values") {
  const auto problem = recipe(host::Kind::problem, "mixture").build<Problem>({});
  constexpr int nodes = 2001;
  Buffer x(1, nodes), gain(1, nodes);
  as_matrix(x.block()) = Eigen::RowVectorXd::LinSpaced(nodes, -5, 5);
  problem->exact()->evaluate(x.block(), gain.block());
  const auto at = as_matrix(x.block()).array();
  const auto k = as_matrix(gain.block()).array();
  const Eigen::ArrayXXd mass = 0.005 * 0.5 / std::sqrt(0.4 * pi) *
                               ((-(at - 1).square() / 0.4).exp() + (-(at + 1).square() / 0.4).exp());
  CHECK_NEAR(k(0, nodes / 2), 6.855199, 1e-6);
  CHECK_NEAR((mass * k).sum(), 1.2, 1e-9);
  CHECK_NEAR((mass * (k - 1.2).square()).sum(), 1.430486, 1e-6);
}

TEST_CASE("gains on a Gaussian cloud, with two channels") {
  // For a standard normal, c = x1 has the gain (1, 0), and c = x1 x2 has (x2, x1) / 2.
  constexpr int count = 40000;
  Buffer particles(2, count), values(2, count);
  const Block x = particles.block(), forcing = values.block();
  Random(1).of_episode(0).normal(x);
  as_matrix(forcing) << as_matrix(x).row(0), as_matrix(x).colwise().prod();
  RowMatrix exact(4, count);
  exact << Eigen::RowVectorXd::Ones(count), Eigen::RowVectorXd::Zero(count),
      0.5 * as_matrix(x).colwise().reverse();
  const Buffer galerkin = gain_at_particles(R"({"type": "galerkin", "degree": 3})"_j, x, forcing);
  CHECK((as_matrix(galerkin.block()) - exact).squaredNorm() / count < 2e-3);

  const ConstBlock few = x.column_range(0, 200), few_values = forcing.column_range(0, 200);
  const Buffer constant = gain_at_particles("constant", few, few_values);
  const Buffer corrected =
      gain_at_particles(R"({"type": "rkhs", "variant": "optimal-mean"})"_j, few, few_values);
  CHECK((as_matrix(corrected.block()).rowwise().mean() - as_matrix(constant.block()).col(0)).norm() < 1e-9);
  for (const char* gain : {"kernel", "rkhs"}) {
    const Buffer both = gain_at_particles(gain, few, few_values),
                 second = gain_at_particles(gain, few, few_values.row_range(1, 1));
    CHECK(largest_gap(row_of(both.block(), 3), row_of(second.block(), 1)) < 1e-9);
  }
}

}  // namespace
}  // namespace filterbench::testing
