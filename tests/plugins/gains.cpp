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
  const auto solver = plugin_spec(host::Kind::gain, gain).build<Gain>({.dimension = x.rows});
  solver->solve(x, forcing)->evaluate(x, result.block());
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
          (reference["gain"].contains("variant") ? 1e-3 : 1e-5) *
              as_matrix(answer.block()).norm());  // the subspace is regularised differently
  }
}

TEST_CASE("the bimodal problem's exact gain has its known values") {
  const auto problem = plugin_spec(host::Kind::problem, "mixture").build<Problem>({});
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

TEST_CASE("every problem's exact gain satisfies the weak form of Poisson's equation on its own samples") {
  // mean(K . grad psi) = mean((c - mean c) psi), here for psi = sin(0.7 x1 + 0.4 x_last + 0.3).
  const Json problems =
      R"(["banana", "ring", {"type": "banana", "forcing": "x^2"}, {"type": "gamma", "dimension": 2, "rotation": 3},
      {"type": "student-t", "forcing": "tanh"}, {"type": "mixture", "dimension": 3, "rotation": 1, "forcing": "x^2"},
      {"type": "mixture", "means": [-2, 1], "variances": [1, 0.3], "forcing": "indicators"}])"_j;
  for (const Json& choice : problems) {
    CAPTURE(choice.dump());
    const auto problem = plugin_spec(host::Kind::problem, choice).build<Problem>({});
    constexpr int count = 200000;
    const int d = problem->dimension();
    Buffer x(d, count), forcing(1, count), gain(d, count), score(d, count);
    problem->sample(Random(1).of_episode(0), x.block(), forcing.block());
    problem->exact()->evaluate(x.block(), gain.block());
    problem->density()->score(x.block(), score.block());
    const auto along = [&](const Buffer& v) -> Eigen::ArrayXXd {
      return 0.7 * as_matrix(v.block()).row(0) + 0.4 * as_matrix(v.block()).row(d - 1);
    };
    const auto is_zero_on_average = [](const Eigen::ArrayXXd& terms) {
      return abs(terms.mean()) < 4.5 * std::sqrt(terms.square().mean() / count);
    };
    const Eigen::ArrayXXd phase = along(x) + 0.3, c = as_matrix(forcing.block());
    CHECK(
        is_zero_on_average(along(gain) * phase.cos() - (c - c.mean()) * (phase.sin() - phase.sin().mean())));
    CHECK(is_zero_on_average(along(score) * phase.sin() +
                             (d == 1 ? 1.21 : 0.65) * phase.cos()));  // Stein's identity
  }
}

TEST_CASE(
    "without hyperparameters, a gain does not depend on the units or origin, and extends away from the "
    "particles") {
  for (const int d : {1, 2, 3}) {
    const auto problem =
        plugin_spec(host::Kind::problem, d == 2 ? Json("ring") : Json{{"type", "mixture"}, {"dimension", d}})
            .build<Problem>({});
    Buffer x(d, 300), forcing(1, 300), moved(d, 300), nudged(d, 300), beside(d, 300);
    problem->sample(Random(2).of_episode(0), x.block(), forcing.block());
    as_matrix(moved.block()) = 1000 * as_matrix(x.block()).array() + 5e4;
    as_matrix(nudged.block()) = as_matrix(x.block()).array() + 1e-7;
    for (const Json& gain :
         R"(["constant", "galerkin", {"type": "galerkin", "basis": "fourier", "degree": 3}, "kernel", "rkhs",
                                {"type": "rkhs", "variant": "optimal-mean", "affine_trend": true}, "auto"])"_j) {
      INFO(gain.dump(), " in ", d);
      const Buffer plain = gain_at_particles(gain, x.block(), forcing.block()),
                   scaled = gain_at_particles(gain, moved.block(), forcing.block());
      const double size = as_matrix(plain.block()).norm();
      CHECK((as_matrix(scaled.block()) / 1000 - as_matrix(plain.block())).norm() < 1e-4 * size);
      const auto solver = plugin_spec(host::Kind::gain, gain).build<Gain>({.dimension = d});
      solver->solve(x.block(), forcing.block())->evaluate(nudged.block(), beside.block());
      CHECK((as_matrix(beside.block()) - as_matrix(plain.block())).norm() < 1e-4 * size);
    }
  }
}

TEST_CASE("the constant control variate leaves the share of the variance that theory gives") {
  const Run run(
      R"({"trials": 4, "particles": [50000], "problems": ["mixture"], "gains": ["constant"], "measures": ["variance-ratio"]})"_j);
  CHECK_NEAR(run.mean("constant", "variance-ratio"), 1.430486 / (1.430486 + 1.44), 0.005);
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
  CHECK((as_matrix(corrected.block()).rowwise().mean() - as_matrix(constant.block()).col(0)).norm() < 1e-6);
  for (const char* gain : {"kernel", "rkhs"}) {
    const Buffer both = gain_at_particles(gain, few, few_values),
                 second = gain_at_particles(gain, few, few_values.row_range(1, 1));
    CHECK(largest_gap(row_of(both.block(), 3), row_of(second.block(), 1)) < 1e-9);
  }
}

}  // namespace
}  // namespace filterbench::testing
