#include <set>

#include "support/checks.hpp"

namespace filterbench::testing {
namespace {

TEST_CASE("a plain particle filter gets mixture noise as it is, or is told that it asked for a Gaussian") {
  const Run run(
      R"({"systems": [{"type": "linear-gaussian", "Q": {"weights": [0.9, 0.1], "means": [[0], [5]], "covariances": [0.1, 1]},
                                 "R": {"weights": [0.8, 0.2], "means": [[0], [0]], "covariances": [0.5, 9]}}],
      "filters": ["gsf", "plain-particles", {"type": "plain-particles", "mistake": {"sweep": ["covariance", "residual"]}}],
      "measures": ["log-likelihood"], "data": {"observations": ["y"]}})"_j,
      "y\n0.3\n5.2\n");
  CHECK_NEAR(run.mean("plain-particles", "log-likelihood"), run.mean("gsf", "log-likelihood"), 0.03);
  CHECK_CONTAINS(run.outcomes[2].error, "a noise that is a mixture; use draw_transition");
  CHECK_CONTAINS(run.outcomes[3].error, "residual needs an entry for each channel");
}

TEST_CASE("process_covariance is Q in an update too, and a filter that draws is replicated on a log") {
  const Run run(
      R"({"systems": [{"type": "linear-gaussian", "Q": 3, "R": 7}], "filters": ["plain-probe"], "measures": ["covariance-trace"],
                    "data": {"observations": ["y"]}})"_j,
      "y\n1\n2\n");
  CHECK(run.mean("plain-probe", "covariance-trace", "time") == 3);
  CHECK(run.cells[0].episodes == 10);
}

TEST_CASE("a fork is not an episode's stream") {
  const Random stream(1);
  for (int k = 0; k < 4; ++k) CHECK(stream.fork(k).uniform() != stream.of_episode(k).uniform());
}

TEST_CASE("a gain draws from the stream that it is given") {
  const auto problem = plugin_spec(host::Kind::problem, "mixture").build<Problem>({});
  const auto gain = plugin_spec(host::Kind::gain, "differential-td")
                        .build<Gain>({.dimension = 1, .problem = problem.get()});
  Buffer x(1, 32), forcing(1, 32), out(1, 32);
  problem->sample(Random(1).of_episode(0), x.block(), forcing.block());
  const auto solved = [&](int seed) {
    gain->draw_from(Random(seed).of_episode(0));
    gain->solve(x.block(), forcing.block())->evaluate(x.block(), out.block());
    return out.block()(0, 0);
  };
  CHECK(std::set{solved(1), solved(2), solved(1)}.size() == 2);
}

}  // namespace
}  // namespace filterbench::testing
