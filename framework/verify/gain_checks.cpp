// For gains, their problems and their measures.
#include "checks.hpp"
#include "filterbench/eigen.hpp"
#include "score/outcome.hpp"

namespace filterbench::host {
namespace {

/// Independent N(0, 1/2) coordinates and the forcing 3 x1, whose gain is the Kalman gain (3/2, 0).
class NormalProblem final : public Problem, public KnownDensity {
 public:
  static constexpr double variance = 0.5, slope = 3;

  explicit NormalProblem(int dimension) : dimension_(dimension) {}

  [[nodiscard]] Setting setting() const {
    return {.label = "the test problem", .dimension = dimension_, .problem = this};
  }
  [[nodiscard]] int dimension() const override { return dimension_; }
  [[nodiscard]] const KnownDensity* density() const override { return this; }
  [[nodiscard]] Gaussians marginal() const override { return white_noise({std::sqrt(variance)}); }
  void forcing(ConstBlock x, Block values) const override { as_matrix(values) = slope * as_matrix(x).row(0); }
  void score(ConstBlock x, Block gradient) const override { as_matrix(gradient) = as_matrix(x) / -variance; }
  void sample(Random random, Block particles, Block values) const override {
    random.normal(particles);
    as_matrix(particles) *= std::sqrt(variance);
    forcing(particles, values);
  }

 private:
  int dimension_;
};

struct Sample {
  Buffer x, forcing;

  Sample(const Problem& problem, int count, int seed) : x(problem.dimension(), count), forcing(1, count) {
    problem.sample(Random(seed).of_episode(0), x.block(), forcing.block());
  }

  [[nodiscard]] Buffer gain(const GainFunction& function) const {
    Buffer values(x.block().rows, x.block().columns);
    function.evaluate(x.block(), values.block());
    return values;
  }
  [[nodiscard]] std::unique_ptr<GainFunction> solved_by(Gain& solver) const {
    solver.draw_from(Random(1).of_episode(0));
    return solver.solve(x.block(), forcing.block());
  }
};

Numbers all_of(const Buffer& buffer) { return numbers_of(buffer.block(), 0, 1); }

void demand_kalman_gain(const PluginSpec& spec, int dimension) {
  const NormalProblem problem(dimension);
  const auto solver = build_or_skip<Gain>(spec, problem.setting());
  const Sample sample(problem, 1000, 1);
  const Buffer gain = sample.gain(*sample.solved_by(*solver));
  for (int axis = 0; axis < dimension; ++axis) {
    const double mean = as_matrix(gain.block()).row(axis).mean(),
                 wanted = axis == 0 ? problem.slope * problem.variance : 0;
    demand(abs(mean - wanted) < 0.3, "along axis {} the gain averages {:.4g}, and the Kalman gain is {}",
           axis, mean, wanted);
  }
}

void demand_lasting_function(const PluginSpec& spec) {
  const NormalProblem problem(1);
  const auto solver = build_or_skip<Gain>(spec, problem.setting());
  Sample sample(problem, 200, 1), elsewhere(problem, 50, 2);
  elsewhere.x.block()(0, 0) = 30;
  const auto function = sample.solved_by(*solver);
  const Numbers first = all_of(elsewhere.gain(*function));
  demand(are_finite(first), "the gain is not finite away from the particles");
  fill(sample.x.block(), not_a_number);
  const auto other = elsewhere.solved_by(*solver);
  demand(same_bits(first, all_of(elsewhere.gain(*function))),
         "a solution changes when its particles do, or after another solve");
  demand(same_bits(first, all_of(elsewhere.gain(*Sample(problem, 200, 1).solved_by(*solver)))),
         "the same particles give another gain");
}

void demand_no_gain_without_news(const PluginSpec& spec) {
  const NormalProblem problem(1);
  const auto solver = build_or_skip<Gain>(spec, problem.setting());
  if (solver->traits().knows_density) throw Inapplicable{"it takes its forcing from the problem"};
  Sample sample(problem, 200, 1);
  fill(sample.forcing.block(), 4);
  const Numbers gain = all_of(sample.gain(*sample.solved_by(*solver)));
  demand(std::ranges::all_of(gain, [](double value) { return abs(value) < 1e-6; }),
         "a constant forcing gives a gain that is not 0");
}

/// With the test function x_i, Poisson's equation says that E K_i = cov(c, x_i).
void demand_weak_form(const PluginSpec& spec) {
  const auto problem = build_or_skip<Problem>(spec, {});
  if (problem->exact() == nullptr) throw Inapplicable{"it has no exact gain"};
  const Sample sample(*problem, 100000, 1);
  const Buffer gain = sample.gain(*problem->exact());
  const Eigen::ArrayXd centred =
      as_matrix(sample.forcing.block()).row(0).array() - as_matrix(sample.forcing.block()).mean();
  for (int axis = 0; axis < problem->dimension(); ++axis) {
    const auto x = as_matrix(sample.x.block()).row(axis).array().transpose();
    const Eigen::ArrayXd gaps =
        as_matrix(gain.block()).row(axis).array().transpose() - centred * (x - x.mean());
    const Tally tally = Tally::of({gaps.data(), gaps.data() + gaps.size()});
    demand(abs(tally.mean) <= 5 * tally.standard_error(),
           "along axis {} the exact gain's mean is off by {:.3g}", axis, tally.mean);
  }
}

}  // namespace

std::vector<Check> gain_checks(const PluginSpec& spec) {
  const char* wrong = "a sign or a factor is wrong, or the forcing is not centred";
  return {{"the Kalman gain in one dimension", wrong, [&] { demand_kalman_gain(spec, 1); }},
          {"the Kalman gain in two dimensions", wrong, [&] { demand_kalman_gain(spec, 2); }},
          {"a constant forcing", "the mean of the forcing is not subtracted",
           [&] { demand_no_gain_without_news(spec); }},
          {"a solution lasts, and holds everywhere",
           "the function refers to the particles or to the solver's storage; let it own a copy",
           [&] { demand_lasting_function(spec); }},
          {"threads", "a static or global variable", [&] {
             demand_thread_safety([&] {
               const NormalProblem problem(1);
               const Sample sample(problem, 500, 1);
               return all_of(sample.gain(*sample.solved_by(*build_or_skip<Gain>(spec, problem.setting()))));
             });
           }}};
}

std::vector<Check> gain_measure_checks(const PluginSpec& spec) {
  return {
      {"a finite score, the same on any thread", "a static or global variable, or a division by zero", [&] {
         demand_thread_safety([&] {
           const NormalProblem problem(2);
           Numbers score{build_or_skip<GainMeasure>(spec, problem.setting())
                             ->score(Sample(problem, 99, 1).x.block(), Sample(problem, 99, 2).x.block())};
           demand(are_finite(score), "the score is not finite");
           return score;
         });
       }}};
}

std::vector<Check> problem_checks(const PluginSpec& spec) {
  return {
      {"finite samples, the same on any thread", "random numbers from another source than the one passed in",
       [&] {
         const auto problem = build_or_skip<Problem>(spec, {});
         demand_thread_safety([&] {
           const Sample sample(*problem, problem->fixed_particles() > 0 ? problem->fixed_particles() : 500,
                               1);
           demand(are_finite(all_of(sample.x)) && are_finite(all_of(sample.forcing)),
                  "a sample is not finite");
           return all_of(sample.x);
         });
       }},
      {"the exact gain solves Poisson's equation", "the gain is for another density or forcing",
       [&] { demand_weak_form(spec); }}};
}

}  // namespace filterbench::host
