#include "score/outcome.hpp"
#include "simulate/stopwatch.hpp"
#include "trial.hpp"

namespace filterbench::host {
namespace {

constexpr double gap = not_a_number;
constexpr int replicas = 16;

Script planar_script() {
  return {{{0.9, -0.6}}, {{1.4, 0.7}, 1, 0.5}, {{0.1, -0.9}, 1, -0.8}, {{-0.7, 0.2}}, {{0.8, 1.5}, 1, 1}};
}

/// The observation and its prediction fall on opposite sides of the cut, in both directions.
Script angle_course() {
  return {{{pi}}, {{pi + 0.2}, 1, -0.1}, {{pi - 0.15}, 1, 0.2},
          {{pi}}, {{pi + 0.5}, 1, 0.4},  {{pi + 0.7}, 1, 0.3}};
}

/// So small that rotations are nearly vectors.
constexpr double turn = 1e-3;

Script attitude_course() { return {{{0.9 * turn, -0.6 * turn, turn}}, {{-turn, 0.7 * turn, -0.8 * turn}}}; }

FixtureModel angle_model() {
  FixtureModel model = FixtureModel::scalar();
  model.q *= 0.02, model.r *= 0.06, model.covariance *= 0.05;
  model.mean[0] = pi - 0.1;
  model.first_is_angle = true;
  return model;
}

/// Replicas with the same observations show whether a filter is random. If so, their mean must be near the
/// answer; if not, a mixture must have it to round-off. `estimate_in(episode)` is what it has found.
void demand_answer(const Trial& trial, const FixtureModel& model, int step, const FilterEstimate& answer,
                   bool is_smoothed, const std::function<FilterEstimate(int)>& estimate_in) {
  std::vector<FilterEstimate> found;
  for (int e = 0; e < replicas; ++e) found.push_back(estimate_in(e));
  const bool is_random = !same_bits(numbers_of(found[0]), numbers_of(found[1]));
  const bool is_exact = trial.filter().traits().form == Form::mixture && !model.origin;
  const double tolerance = is_random ? 0.15 : is_exact ? 1e-6 : 0.02;
  const auto compare = [&](std::string what, double scale, Period period, auto value_of) {
    if (is_smoothed) what.insert(0, "smoothed ");
    const double wanted = value_of(answer);
    Numbers errors;
    for (const FilterEstimate& one : found) errors.push_back(wrap(value_of(one) - wanted, period));
    demand(are_finite(errors), "at step {}, the {} is not finite", step, what);
    const Tally error = Tally::of(errors);
    demand(abs(error.mean) <= tolerance * scale + std::min(4 * error.standard_error(), scale / 2),
           "at step {}, the {} is {:.7g}, and the Kalman {}'s is {:.7g}", step, what, wanted + error.mean,
           is_smoothed ? "smoother" : "filter", wanted);
  };
  const Eigen::VectorXd sd = answer.covariance.diagonal().cwiseSqrt();
  for (int i = 0; i < sd.size(); ++i) {
    compare(fmt::format("mean of x{}", i + 1), sd[i], i == 0 && model.first_is_angle ? 2 * pi : 0,
            [&](const FilterEstimate& of) { return of.mean[i]; });
    for (int j = 0; j <= i; ++j) {
      compare(i == j ? fmt::format("variance of x{}", i + 1) : "covariance", sd[i] * sd[j], 0,
              [&](const FilterEstimate& of) { return of.covariance(i, j); });
    }
  }
  if (trial.filter().traits().gives_likelihood && !is_smoothed)
    compare("log-likelihood", 1, 0, [](const FilterEstimate& of) { return of.log_likelihood; });
}

void demand_kalman(Trial& trial, const FixtureModel& model, const Script& script) {
  trial.start(0, replicas + (model.has_gaps ? 1 : 0));
  for (int k = 0; const FilterEstimate& answer : kalman_answers(model, script)) {
    trial.take(script[k]);
    demand_answer(trial, model, k++, answer, false, [&](int e) { return trial.estimate(e); });
  }
  if (trial.filter().smoother() == nullptr) return;
  trial.finish();
  const auto answers = smoothed_answers(model, script);
  for (int k = static_cast<int>(answers.size()) - 1; k >= 0; --k)
    demand_answer(trial, model, k, answers[k], true, [&](int e) { return trial.smoothed(k, e); });
}

void demand_kalman(const PluginSpec& spec, const FixtureModel& model, const Script& script) {
  const Fixture fixture(model);
  Trial trial(spec, fixture);
  trial.inspects_predictions = true;
  const FilterTraits traits = trial.filter().traits();
  if ((model.noise_varies || model.has_gaps || model.origin) && !traits.any_model)
    throw Inapplicable{"it does not set FilterTraits::any_model"};
  demand_kalman(trial, model, script);
  trial.inspects_predictions = false;
  if (traits.plain) demand_kalman(trial, model, script);  // now it may look ahead
}

void demand_survival(const PluginSpec& spec, const FixtureModel& model, const Script& script) {
  const Fixture fixture(model);
  Trial trial(spec, fixture);
  trial.start(0, 2);
  for (const ScriptedStep& scripted : script) trial.take(scripted);
  trial.finish();
}

void demand_endurance(const PluginSpec& spec) {
  FixtureModel model = FixtureModel::planar();
  model.q = Eigen::MatrixXd{{0.25, 0.5}, {0.5, 1}};
  const Fixture fixture(model);
  Trial trial(spec, fixture);
  trial.start(0, 1);
  const double deadline = thread_cpu_seconds() + 1;
  const int steps = trial.filter().smoother() != nullptr ? 5000 : 1000000;  // a smoother keeps them
  for (int k = 0; k < steps && (k % 16 != 0 || thread_cpu_seconds() < deadline); ++k)
    trial.take({{std::sin(k), std::cos(0.7 * k)}});
  trial.finish();
}

/// The checks that compare runs with each other, on a nonlinear system.
class Repeats {
 public:
  explicit Repeats(const PluginSpec& spec) : spec_(spec) {
    try {
      Trial(spec_, fixture_).start(0, 1);
    } catch (const Inapplicable&) {  // it may take only one state
      FixtureModel model = FixtureModel::scalar();
      model.bend = 0.3;
      fixture_ = Fixture(model);
    }
  }

  void demand_determinism() {
    Trial trial(spec_, fixture_), other(spec_, fixture_);
    const Numbers first = run(trial, 0, batch, 3);
    demand(same_bits(first, run(other, 0, batch, 3)), "two instances give different results");
    std::vector<std::vector<char>> clutter;
    for (int round = 1; round <= 3; ++round) {
      for (int size = 16; size < 1 << 16; size += size / 4) clutter.emplace_back(size + 16 * round);
      Trial moved(spec_, fixture_);
      demand(same_bits(first, run(moved, 0, batch, 3)), "the result depends on where its memory lies");
    }
    run(trial, 7, 2, 0);
    demand(same_bits(first, run(trial, 0, batch, 3)),
           "the result depends on the episodes that it ran before");
  }

  void demand_independence() {
    Trial trial(spec_, fixture_);
    demand(same_bits(run(trial, 0, batch, 3), run(trial, 3, 1, 0)),
           "an episode gives another result alone than among others");
  }

  void demand_separate_instances() {
    const auto alone = [&] {
      Trial trial(spec_, fixture_);
      return run(trial, 0, batch, 3);
    };
    Trial trial(spec_, fixture_), other(spec_, fixture_);
    trial.start(0, batch, spread);
    other.start(9, 2, spread);
    for (const ScriptedStep& scripted : planar_script())
      trial.take(fitted(scripted)), other.take(fitted(scripted));
    trial.finish(), other.finish();
    demand(same_bits(trial.record(3), alone()), "two instances that take turns disturb each other");
    demand_thread_safety(alone);
  }

  void demand_containment() {
    Trial trial(spec_, fixture_);
    const Numbers usual = run(trial, 0, batch, 3);
    demand(same_bits(usual, run(trial, 0, batch, 3, 1)), "a NaN in one episode changes another");
    demand(!are_finite(trial.record(1)),
           "an episode whose model gave NaN ends with a finite belief, so nobody would know");
  }

  void demand_derivatives() {
    Trial trial(spec_, fixture_);
    Filter& filter = trial.filter();
    if (!filter.traits().differentiable) throw Inapplicable{"it is not differentiable"};
    run(trial, 0, 1, 0);
    Mixture before = filter.belief().mixture;
    Buffer stored, result, controls(1, 1), known(1, 1), y(fixture_.system->description().channels.size(), 1),
        unused(1, 1);
    stored.assign(before.data);
    const std::vector<int> present = indices(y.block().rows);
    for (const bool predicting : {true, false}) {
      before.data = stored.tracked();
      const Block input = predicting ? controls.tracked() : y.tracked();
      const Step step{1, 1, 1, predicting ? input : Block(), known.block()};
      const auto cost = [&] {
        filter.adopt({Form::mixture, 1, before});
        predicting ? filter.predict(step, Random(1))
                   : filter.update(step, {input, present}, Random(1), unused.block());
        return weighted_sum(filter.belief().mixture.data, before.width);
      };
      cost();
      result.assign(filter.belief().mixture.data);
      const Mixture after{result.tracked(), before.dimension, before.width};
      seed_adjoints(after.data, after.width);
      predicting ? filter.pull_back_predict(step, before, after)
                 : filter.pull_back_update(step, {input, present}, before, after);
      demand_gradient(predicting ? "the belief in predict" : "the belief in update", before.data,
                      before.width, cost);
      demand_gradient(predicting ? "the control" : "the observation", input, 0, cost);
    }
  }

 private:
  static constexpr int batch = 5;
  static constexpr double spread = 0.2;

  [[nodiscard]] ScriptedStep fitted(ScriptedStep scripted) const {
    return scripted.y.resize(fixture_.system->description().channels.size()), scripted;
  }

  Numbers run(Trial& trial, int first_episode, int episodes, int watched, int poisoned = -1) const {
    trial.start(first_episode, episodes, spread, poisoned);
    for (const ScriptedStep& scripted : planar_script()) trial.take(fitted(scripted));
    trial.finish();
    return trial.record(watched);
  }

  const PluginSpec& spec_;
  Fixture fixture_{FixtureModel::planar(0.3)};
};

}  // namespace

std::vector<Check> filter_checks(const PluginSpec& spec) {
  const auto kalman = [&](const FixtureModel& model, const Script& script) {
    return [=, &spec] { demand_kalman(spec, model, script); };
  };
  const auto survives = [&](const FixtureModel& model, const Script& script) {
    return [=, &spec] { demand_survival(spec, model, script); };
  };
  const auto repeats = [&](void (Repeats::*check)()) { return [=, &spec] { (Repeats(spec).*check)(); }; };
  FixtureModel still = FixtureModel::planar(), singular = still, sharp = FixtureModel::scalar(),
               sharp_pair = still, varying = still, gappy = still;
  varying.noise_varies = gappy.has_gaps = true;
  still.q *= 0;
  singular.q = Eigen::MatrixXd{{0.1, 0.2}, {0.2, 0.4}};
  for (FixtureModel* model : {&sharp, &sharp_pair}) model->r *= 1e-16, model->covariance *= 1e12;

  const char* definiteness =
      "the covariance loses definiteness, or a singular one is inverted; use Joseph's form, and LDLT in "
      "place of LLT";
  return {
      {"one step with process noise",
       "the process noise is left out of the prediction, or the update is wrong",
       kalman(FixtureModel::scalar(), {{{gap}}, {{1}}})},
      {"the Kalman filter in two dimensions",
       "the process noise, a correlation or the control is left out, or a matrix is transposed",
       kalman(FixtureModel::planar(), planar_script())},
      {"missing channels", "it uses channels that are not present, or the wrong rows of R",
       kalman(FixtureModel::planar(),
              {{{gap, gap}}, {{gap, 0.7}}, {{1.2, gap}}, {{gap, gap}}, {{0.3, 0.4}}})},
      {"channels that only some episodes get", "it uses a NaN that marks a gap; see Observation::of_episode",
       kalman(gappy, {{{gap, 0.7}}, {{gap, gap}}, {{1.2, gap}}})},
      {"noise that depends on the control",
       "it keeps Q or R from another step, or uses only their constant part",
       kalman(varying, {{{gap, gap}}, {{1.4, 0.7}, 1, 1}, {{0.1, -0.9}, 1, -0.5}})},
      {"uneven intervals", "the process noise is left out, or is not taken for each step's own dt",
       kalman(FixtureModel::scalar(), {{{0.5}}, {{0.9}, 0.1}, {{0.2}, 0}, {{2}, 4.9}})},
      {"no process noise", definiteness, kalman(still, planar_script())},
      {"singular process noise", definiteness, kalman(singular, planar_script())},
      {"an angle that crosses ±π", "a residual, difference or mean of an angle is not wrapped",
       kalman(angle_model(), angle_course())},
      {"a rotation that crosses a half turn", "rotations are added, subtracted or averaged as vectors",
       kalman(FixtureModel::attitude(turn), attitude_course())},
      {"R = 1e-16 under a prior of 1e12", definiteness,
       [=, &spec] {
         demand_survival(spec, sharp, {{{3}}, {{4}}, {{3.5}}});
         demand_survival(spec, sharp_pair, planar_script());
       }},
      {"an observation 1,000 deviations away",
       "weights underflow; keep their logarithms, and subtract the largest",
       survives(FixtureModel::scalar(), {{{0}}, {{1500}}, {{1500}}})},
      {spec.entry->kind == Kind::smoother ? "5,000 steps, or a second of them"
                                          : "a million steps, or a second of them",
       definiteness, [&] { demand_endurance(spec); }},
      {"the same result twice", shared_state, repeats(&Repeats::demand_determinism)},
      {"episodes are independent", shared_state, repeats(&Repeats::demand_independence)},
      {"instances and threads are independent", shared_state, repeats(&Repeats::demand_separate_instances)},
      {"a NaN stays in its episode, and shows",
       "it branches or sums across episodes, throws on NaN, or hides one",
       repeats(&Repeats::demand_containment)},
      {"derivatives", "a pull_back method does not match its forward stage",
       repeats(&Repeats::demand_derivatives)}};
}

}  // namespace filterbench::host
