#include <dlfcn.h>

#include "filterbench/belief/moments.hpp"
#include "plan/policy_file.hpp"
#include "support/checks.hpp"
#include "support/program.hpp"

namespace filterbench::testing {
namespace {

/// One episode's belief and known inputs, as an exported function takes them.
struct ExportedArguments {
  std::vector<double> weights, means, covariances, known;

  ExportedArguments(const Belief& belief, const Step& step, int episode, int n) {
    for (int i = 0; i < step.known.rows; ++i) known.push_back(step.known(i, episode));
    if (belief.form != Form::mixture) {
      const Points& points = belief.points[episode];
      weights.assign(points.weights.data, points.weights.data + points.x.columns);
      for (int i = 0; i < n * points.x.columns; ++i) means.push_back(points.x(i % n, i / n));
      covariances.resize(n * means.size());
      return;
    }
    const Mixture& mixture = belief.mixture;
    for (ColumnCursor at{episode}; at.column < mixture.data.columns; at.column += mixture.width) {
      weights.push_back(std::exp(at.load(mixture.log_weights(), 0)));
      for (int i = 0; i < n; ++i) {
        means.push_back(at.load(mixture.means(), i));
        for (int j = 0; j < n; ++j)
          covariances.push_back(covariance_entry(at, mixture.factors(), std::max(i, j), std::min(i, j)));
      }
    }
  }
};

using ExportedFunction = int(int, int, const double*, const double*, const double*, const double*, double*);

/// Of the file policy.c. It stays loaded.
ExportedFunction* compiled(const Scratch& scratch) {
  const Execution compiler =
      shell(scratch,
            "cc -std=c99 -pedantic -Wall -Wextra -Wshadow -Werror -shared -fPIC policy.c -o policy.so -lm");
  REQUIRE_MESSAGE(compiler.status == 0, compiler.errors);
  return reinterpret_cast<ExportedFunction*>(
      dlsym(dlopen(scratch.path("policy.so").c_str(), RTLD_NOW), "steer"));
}

/// The largest gap between the controls of the compiled function and those that the host applies. Without
/// `weights`, they are arbitrary and policy.c is written for them.
double export_error(const Scratch& scratch, const Json& system, const Json& filter_choice, const Json& neural,
                    std::vector<double> weights = {}) {
  constexpr int steps = 6, episodes = 20;
  const Rig rig(system);
  auto filter = rig.build<Filter>(host::Kind::filter, filter_choice);
  auto controller = rig.build<Controller>(host::Kind::controller, neural);
  Learner& learner = *controller->learner();
  const bool is_given = !weights.empty();
  for (const std::size_t size = host::prepare(learner, steps, *filter).weights; weights.size() < size;)
    weights.push_back(0.6 * std::sin(static_cast<double>(1 + square(weights.size()))));
  learner.use(weights, {});
  if (!is_given) scratch.write("policy.c", learner.c_source("steer"));
  ExportedFunction* const steer = compiled(scratch);

  const Description& described = rig.system->description();
  const host::Streams streams(3, host::Phase::evaluation);
  host::ClosedLoop loop(*rig.system, std::make_unique<host::Simulation>(*rig.system, streams), streams,
                        std::move(filter), std::move(controller), nullptr);
  std::vector<double> exported, applied, controls(described.controls.size());
  loop.start(0, episodes);
  for (int k = 0; k < steps; ++k) {
    loop.observe();
    for (int e = 0; e < episodes; ++e) {
      const ExportedArguments at(loop.filter().belief(), loop.world().departure({}), e,
                                 described.states.size());
      const auto decide = [&](int step) {
        return steer(step, static_cast<int>(at.weights.size()), at.weights.data(), at.means.data(),
                     at.covariances.data(), at.known.data(), controls.data());
      };
      REQUIRE(decide(steps) == -1);
      const int action = decide(k);
      REQUIRE(action >= 0);
      if (!described.bound.actions.empty()) REQUIRE(described.bound.actions[action] == controls);
      std::ranges::copy(controls, std::back_inserter(exported));
    }
    loop.act();
    const ConstBlock host = loop.scene(host::ClosedLoop::subject).controls;
    for (int i = 0; i < episodes * host.rows; ++i) applied.push_back(host(i % host.rows, i / host.rows));
  }
  return largest_gap(exported, applied);
}

TEST_CASE("an exported policy decides as the controller does") {
  const Json typed =
      R"json({"type": "equations", "states": ["a", "turn", "b"], "angles": ["turn"], "periods": [4],
      "controls": ["u", "v"], "known": {"wind": "sin(k)"}, "next": ["a + u*b", "turn + v + a", "0.5*b + wind"],
      "observe": ["a + sin(pi*turn/2)"], "Q": [[0.1, 0, 0], [0, 0.1, 0], [0, 0, 0.1]], "R": 1,
      "prior": {"mean": [0, 1.9, 1], "covariance": [[0.2, 0, 0], [0, 0.2, 0], [0, 0, 1]]}})json"_j;
  Json discrete = typed;
  discrete["actions"] = R"([[0, 1], [-1, 0], [0.5, 0.5]])"_j;
  const Json attitude =
      R"json({"type": "equations", "states": ["q"], "rotations": ["q"], "controls": ["rate"],
      "next": "q*rotation([rate, 0.3, 0])", "observe": "rotate(q, [0, 0, 1])", "Q": {"diagonal": 0.01},
      "R": {"diagonal": 0.1}, "prior": {"mean": [3, 0, 0], "covariance": {"diagonal": 0.1}}})json"_j;
  const Json mixture = R"({"type": "gsf", "components": 3})"_j,
             particles = R"({"type": "bootstrap", "particles": 50})"_j;
  const std::vector<std::array<Json, 3>> cases{
      {"circle-localization", "gsf", "neural"},
      {"bearing-only", "gsf", "neural"},
      {"bearing-only", "gsf", R"({"type": "neural", "recipe": "paper"})"_j},
      {typed, mixture, "neural"},
      {typed, particles, "neural"},
      {discrete, "ekf", "neural"},
      {attitude, "ekf", "neural"}};
  for (const auto& [system, filter, controller] : cases) {
    INFO(system.dump(), " ", filter.dump());
    CHECK(export_error(Scratch(), system, filter, controller) < 1e-9);
  }
}

TEST_CASE("the command exports a policy of format 1, and refuses what it cannot do") {
  const Scratch scratch;
  const std::string policy = SOURCE_DIR "/tests/released/1/results/policies/bearing-only_gsf_neural.json";
  REQUIRE(execute(scratch, "export '" + policy + "' --out policy.c --name steer").status == 0);
  CHECK(export_error(scratch, "bearing-only", "gsf", "neural", host::read_policy(policy).policy.weights) <
        1e-9);
  CHECK_CONTAINS(execute(scratch, "export '" + policy + "' --out policy.c --name 'a b'").errors,
                 "a name in C");
  CHECK(execute(scratch, "export policy.c --out other.c").status == 2);
}

}  // namespace
}  // namespace filterbench::testing
