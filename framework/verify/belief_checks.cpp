// For measures and controllers, which both turn a belief into a column of numbers for each episode.
#include "checks.hpp"
#include "filterbench/belief/mixture_fit.hpp"
#include "filterbench/learner.hpp"
#include "filterbench/noise.hpp"
#include "fixture.hpp"

namespace filterbench::host {
namespace {

/// Beliefs about one state, near a point that depends on the episode's number.
class SyntheticScene {
 public:
  struct Options {
    Form form = Form::mixture;
    int first_episode = 0, episodes = 5;
    double turn = 0;    ///< added to the belief's angle
    int poisoned = -1;  ///< an episode that is all NaN
  };

  SyntheticScene(const Options& options, Periods periods)
      : truth(1, options.episodes),
        controls(1, options.episodes),
        first_episode(options.first_episode),
        zeros_(1, options.episodes),
        clouds_(options.episodes) {
    belief = {options.form, options.episodes, Mixture::in(mixture, 1, 2, padded(options.episodes))};
    fill(belief.mixture.data, 1);
    for (int e = 0; e < options.episodes; ++e) {
      const double centre = e == options.poisoned ? not_a_number : 2.6 + 0.15 * (first_episode + e);
      truth.block()(0, e) = wrap(centre + 0.2, periods[0]);
      innovations_.values(0, e) = centre - 3;
      innovations_.covariance(0, e) = 0.5;
      controls.block()(0, e) = 0.1 * (first_episode + e) + 0.3;
      options.form == Form::mixture ? set_mixture(e, centre + options.turn)
                                    : add_points(e, centre + options.turn, periods);
    }
    belief.points = points_;
    if (options.form == Form::particles) belief = density_.attach(belief, periods);
  }

  [[nodiscard]] Step step() const { return {0, 0, 1, {}, zeros_.block()}; }
  [[nodiscard]] Scene scene() const {
    return {belief, truth.block(), controls.block(), zeros_.block(), belief, step(), only_channel, {},
            {},     innovations_};
  }

  Belief belief;
  Buffer mixture, truth, controls;
  int first_episode;

 private:
  static constexpr int nodes = 200;
  static constexpr std::array only_channel{0};

  void set_mixture(int e, double centre) {
    for (int c = 0; c < 2; ++c) {
      const Mixture term = belief.mixture.component(c);
      term.log_weights()(0, e) = std::log(0.3 + 0.4 * c);
      term.means()(0, e) = centre + 0.3 * c;
      term.factors()(0, e) = 0.04 + 0.05 * c;
    }
  }

  void add_points(int e, double centre, Periods periods) {
    const Block cloud = clouds_[e].shape(2, nodes);
    Lattice lattice{.points = {nodes, 1},
                    .origin = {centre - 2, 0},
                    .spacing = {4.0 / nodes, 1},
                    .periods = {periods[0], 0}};
    double total = 0;
    for (int i = 0; i < nodes; ++i) {
      cloud(0, i) = lattice.origin[0] + i * lattice.spacing[0];
      total += cloud(1, i) = std::exp(-square(cloud(0, i) - centre) / 0.18);
    }
    for (int i = 0; i < nodes; ++i) cloud(1, i) /= total;
    points_.push_back({cloud.row_range(0, 1), cloud.row_range(1, 1), lattice});
  }

  Buffer zeros_, storage_;
  Innovations innovations_ = Innovations::in(storage_, 1, truth.block().columns);
  std::vector<Buffer> clouds_;
  std::vector<Points> points_;
  DensityEstimate density_;
};

Fixture angle_fixture(bool steered = true) {
  FixtureModel model = FixtureModel::scalar();
  model.q *= 0.01, model.r *= 0.1, model.covariance *= 0.1;
  model.bend = 0.3;
  model.steered = steered;
  model.first_is_angle = true;
  return Fixture(model);
}

/// One instance of the plugin, from a synthetic to its outputs.
using Reader = std::function<void(SyntheticScene& synthetic, Block out)>;
using ReaderFactory = std::function<Reader(const Setting&)>;

std::vector<Check> reader_checks(const ReaderFactory& make, const std::function<Fixture()>& make_fixture) {
  const auto read = [=](const SyntheticScene::Options& options, int episode, int rounds = 1) {
    const Fixture fixture = make_fixture();
    const Reader reader = make(fixture.setting);
    Buffer out(1, options.episodes);
    for (int round = 0; round < rounds; ++round) {
      SyntheticScene synthetic(options, fixture.system->description().states.periods);
      reader(synthetic, out.block());
    }
    return numbers_of(out.block(), episode);
  };
  std::vector<Check> checks;
  for (const auto& [own_form, name] :
       {std::pair{Form::mixture, "mixtures"}, {Form::particles, "particles"}, {Form::grid, "grids"}}) {
    const Form form = own_form;
    checks.push_back({fmt::format("finite on {}", name),
                      "it assumes another form of belief; see belief/moments.hpp",
                      [=] { demand(are_finite(read({form}, 3)), "the result is not finite"); }});
    checks.push_back({fmt::format("a whole turn changes nothing on {}", name),
                      "a difference of angles is not wrapped", [=] {
                        const double plain = read({form}, 3)[0],
                                     turned = read({.form = form, .turn = -2 * pi}, 3)[0];
                        demand(abs(plain - turned) <= 1e-6 * (1 + abs(plain)),
                               "the result goes from {:.7g} to {:.7g}", plain, turned);
                      }});
    checks.push_back({fmt::format("episodes and threads are independent on {}", name),
                      "it keeps state, or sums or branches across episodes", [=] {
                        const Numbers usual = read({form}, 3);
                        demand(same_bits(usual, read({form}, 3, 2)),
                               "the result depends on the episodes before");
                        demand(same_bits(usual, read({form, 3, 1}, 0)),
                               "an episode gives another result alone than among others");
                        demand(same_bits(usual, read({.form = form, .poisoned = 1}, 3)),
                               "a NaN in one episode changes another");
                        demand_thread_safety([&] { return read({form}, 3, 20); });
                      }});
  }
  return checks;
}

/// `pull_back` is called after `forward`, with adjoints attached to the synthetic's belief and to `out`.
void demand_reader_gradient(const Setting& setting, const Reader& forward_pass, const Reader& pull_back) {
  SyntheticScene synthetic({.episodes = 1}, setting.system->description().states.periods);
  Buffer out(1, 1);
  const auto cost = [&] { return forward_pass(synthetic, out.block()), weighted_sum(out.block()); };
  cost();
  synthetic.belief.mixture.data = synthetic.mixture.tracked();
  const Block result = out.tracked();
  seed_adjoints(result);
  pull_back(synthetic, result);
  demand_gradient("the belief", synthetic.belief.mixture.data, max_lanes, cost);
}

/// A learner gets random weights.
struct ReadyController {
  std::unique_ptr<Controller> controller;
  Buffer weights;

  ReadyController(const PluginSpec& spec, const Setting& setting)
      : controller(build_or_skip<Controller>(spec, setting)) {}

  void decide(SyntheticScene& synthetic, Block out) {
    if (Learner* learner = controller->learner(); learner != nullptr && weights.block().empty()) {
      const std::size_t count = learner->prepare(1, synthetic.belief).weights;
      Random(1).of_episode(0).uniform(weights.shape(1, static_cast<int>(count)));
      as_matrix(weights.block()).array() -= 0.5;
      const Block tracked = weights.tracked();
      learner->use({tracked.data, count}, {tracked.adjoint, count});
    }
    controller->decide(synthetic.step(), synthetic.belief, Random(1).at(synthetic.first_episode, 0), out);
  }
};

}  // namespace

std::vector<Check> measure_checks(const PluginSpec& spec) {
  const auto scoring = [](const std::shared_ptr<Measure>& measure) -> Reader {
    return [=](SyntheticScene& synthetic, Block out) { measure->score(synthetic.scene(), out); };
  };
  const auto make_fixture = [&] {
    Faults ignored;
    const Fixture steered = angle_fixture();
    return angle_fixture(spec.try_build<Measure>(steered.setting, ignored) != nullptr);
  };
  auto checks = reader_checks(
      [=, &spec](const Setting& setting) { return scoring(build_or_skip<Measure>(spec, setting)); },
      make_fixture);
  checks.push_back(
      {"derivatives", "pull_back does not match score", [=, &spec] {
         const Fixture fixture = make_fixture();
         const std::shared_ptr measure = build_or_skip<Measure>(spec, fixture.setting);
         if (!measure->traits().differentiable) throw Inapplicable{"it is not differentiable"};
         demand_reader_gradient(fixture.setting, scoring(measure), [&](SyntheticScene& synthetic, Block out) {
           Scene scene = synthetic.scene();
           scene.truth = synthetic.truth.tracked(), scene.controls = synthetic.controls.tracked();
           measure->pull_back(scene, out);
         });
       }});
  return checks;
}

std::vector<Check> controller_checks(const PluginSpec& spec) {
  auto checks = reader_checks(
      [&](const Setting& setting) -> Reader {
        return [ready = std::make_shared<ReadyController>(spec, setting)](
                   SyntheticScene& synthetic, Block out) { ready->decide(synthetic, out); };
      },
      [] { return angle_fixture(); });
  checks.push_back({"derivatives", "pull_back does not match decide", [&] {
                      const Fixture fixture = angle_fixture();
                      ReadyController ready(spec, fixture.setting);
                      if (ready.controller->learner() == nullptr) throw Inapplicable{"it does not learn"};
                      demand_reader_gradient(
                          fixture.setting,
                          [&](SyntheticScene& synthetic, Block out) { ready.decide(synthetic, out); },
                          [&](SyntheticScene& synthetic, Block out) {
                            ready.controller->pull_back(synthetic.step(), synthetic.belief.mixture, out);
                          });
                    }});
  return checks;
}

}  // namespace filterbench::host
