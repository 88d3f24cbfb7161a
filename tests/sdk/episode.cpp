#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "support/estimators.hpp"
#include "support/program.hpp"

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

TEST_CASE("the particle templates agree with the grid, and meet the expectations of their own scenarios") {
  for (const std::string name : {"particle", "proposal"}) {
    const Scratch scratch;
    const std::string text = bytes_of(SOURCE_DIR "/templates/" + name + "-filter/scenario.json");
    scratch.write("s.json",
                  boost::replace_all_copy(text, "my-plugin",
                                          name == "particle" ? "plain-auxiliary" : "plain-proposal"));
    const Execution run =
        execute(scratch, "run s.json --out out --no-report" + with_library("plain_filters"));
    INFO(run.out, run.errors);
    CHECK(run.status == 0);
  }
}

TEST_CASE("the templates pass verify, on varying noise, gaps and rotations too") {
  const Scratch scratch;
  for (const std::string filter : {"kalman", "auxiliary", "proposal"})
    CHECK_CONTAINS(execute(scratch, "verify '" BINARY_DIR "/lib/plain_filters' --with plain-" + filter).out,
                   "17 passed, 0 failed");
}

TEST_CASE("a plain filter gets noise that depends on the state at its mean, or else at each particle") {
  const Run run(R"({"episodes": 24, "systems": ["restless"], "measures": ["mse", "log-likelihood"],
      "filters": ["ekf", "plain-kalman", {"type": "bootstrap", "particles": 20000}, "plain-auxiliary", "plain-proposal"]})"_j);
  for (const char* measure : {"mse", "log-likelihood"})
    CHECK_NEAR(run.mean("plain-kalman", measure), run.mean("ekf", measure), 1e-10);
  for (const char* filter : {"plain-auxiliary", "plain-proposal"})
    CHECK_NEAR(run.mean(filter, "log-likelihood"), run.mean("bootstrap", "log-likelihood"), 0.15);
}

TEST_CASE("a plain filter that asks for what its system lacks is refused before the run") {
  CHECK_CONTAINS(refusal(R"({"systems": ["stochastic-volatility"], "filters": ["plain-kalman"]})"_j),
                 "plain-kalman needs observations of the form h(x) plus noise");
  CHECK_CONTAINS(
      refusal(
          R"({"systems": ["restless"], "filters": [{"type": "plain-particles", "mistake": "covariance"}]})"_j),
      "a noise that differs from particle to particle");
  CHECK_CONTAINS(refusal(R"({"systems": ["restless"], "filters": ["plain-probe"]})"_j),
                 "before the first stage that has it");
}

TEST_CASE("a filter that looks ahead sees the observation of the next update, and no other") {
  DrivenFilter seer(scalar_system({{"R", 4}}), "plain-seer");
  CHECK_NEAR(seer.update({1}), 4, 0.2);  // no prediction leads to the first
  seer.predict();
  seer.update({10});
  seer.predict(), seer.predict();
  seer.update({100});
  seer.predict();
  CHECK(seer.belief().mixture.factors()(0, 0) == 3);
  seer.update({1000});  // too late, since the belief has been seen
  CHECK(seer.belief().mixture.means()(0, 0) == 110);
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
