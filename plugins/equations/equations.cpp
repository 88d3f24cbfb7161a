// A system typed into the scenario. Its formulas are parsed (parser.hpp) into a graph (graph.hpp), which is
// differentiated and compiled into programs (program.hpp) that the maps run (formula_map.hpp).
#include "dynamics.hpp"
#include "observation.hpp"
#include "systems/systems.hpp"

namespace filterbench::equations {
namespace {

constexpr int most_coordinates = 400;

class Equations : public System {
 public:
  static Declaration declare() {
    return {
        "equations",
        "A system typed into the scenario as formulas, in discrete or continuous time",
        "",
        {{"states", Type::texts, required, "Names of the states"},
         {"controls", Type::texts, optional, "Names of the controls"},
         {"channels", Type::texts, optional, "Names of the observed channels; y1, y2, ... if left out"},
         {"constants", Type::named_formulas, optional, "Named numbers, each of which can be swept"},
         {"define", Type::named_formulas, optional, "Named formulas for the others to use"},
         {"known", Type::named_formulas, optional,
          "Named inputs that a log supplies, each with the formula in t and k that a simulation uses"},
         {"next", Type::formulas, optional, "Discrete time: each state at the next step"},
         {"drift", Type::formulas, optional, "Continuous time: each state's rate of change"},
         {"Q", Type::formula_mixture, optional, "Process noise per step, which may depend on dt"},
         {"diffusion", Type::formulas, optional,
          "With drift, in place of Q: each state's own noise, as a standard deviation per root of time"},
         {"intensity", Type::formula_mixture, optional,
          "With drift, in place of Q: the covariance of the noise per unit of time"},
         {"substeps", Type::integer, optional, "With drift: Runge-Kutta steps per dt; 1 if left out",
          between(1, 10000)},
         {"observe", Type::formulas, required, "Each channel without its noise"},
         {"R", Type::formula_mixture, optional, "Observation noise, which may depend on dt"},
         {"scale", Type::formulas, optional,
          "In place of R: the scale of each channel's noise, which may depend on the state"},
         {"likelihood", Type::text, R"("gaussian")",
          "The law of the noise that scale multiplies, or poisson for counts whose means are observe",
          one_of({"gaussian", "student-t", "laplace", "poisson"})},
         {"degrees_of_freedom", Type::number, "4", "Of student-t", between(0.1, 1e6)},
         {"prior", Type::formula_mixture, required, "The state at step 0"},
         {"angles", Type::texts, optional, "The states and channels that are angles"},
         {"periods", Type::formulas, optional, "The period of each of those angles; 2*pi if left out"},
         {"max_control", Type::formulas, "1", "Bound on the size of each control, or one for all"},
         {"bound", Type::text, R"("box")", "Whether controls lie in a box or a ball",
          one_of({"box", "ball"})},
         {"dt", Type::number, "1", "Time per step, unless a log gives the times", positive()},
         {"observed_at_start", Type::flag, "true", "Whether step 0 is observed"},
         {"continuously_observed", Type::flag, "false",
          "Whether y is dZ/dt for dZ = h dt + sigma dW; R is then sigma^2/dt, and step 0 is not observed"},
         {"scored_states", Type::texts, optional,
          "The states that measures of error score by default; all if left out"},
         {"error_measure", Type::text, optional,
          "The measure of error that the system's field reports; rmse if left out",
          one_of({"rmse", "spatial-rmse", "mse", "error", "crps"})}}};
  }

  explicit Equations(const Arguments& arguments) : Equations(arguments, Worksheet(arguments)) {}

  [[nodiscard]] const Map& transition() const override { return dynamics_.transition(); }
  [[nodiscard]] Gaussians process_noise(double dt) const override { return dynamics_.noise(dt); }

  [[nodiscard]] const Map& observation() const override { return observation_.map(); }
  [[nodiscard]] const Sensor* sensor() const override { return observation_.sensor(); }
  [[nodiscard]] Gaussians observation_noise(double dt) const override {
    return sensor() == nullptr ? observation_.noise(dt) : System::observation_noise(dt);
  }

  void known_inputs(int step, Random& /*random*/, Block out) const override {
    if (!out.empty()) known_.run({step * description().dt, static_cast<double>(step), description().dt}, out);
  }

 private:
  Equations(const Arguments& arguments, Worksheet&& sheet)
      : System(describe(arguments, sheet)),
        known_(sheet.graph, sheet.read("known", clock_sources)),
        observation_(arguments, sheet, *this),
        dynamics_(arguments, sheet, description()) {}

  static Description describe(const Arguments& arguments, Worksheet& sheet) {
    const bool continuous = arguments.flag("continuously_observed");
    Description system{.states = sheet.names("states"),
                       .channels = channels_of(arguments, sheet),
                       .controls = sheet.names("controls"),
                       .dt = arguments.number("dt"),
                       .observed_at_start = arguments.flag("observed_at_start") && !continuous,
                       .continuously_observed = continuous};
    arguments.check(arguments.has("next") != arguments.has("drift"), "",
                    R"(needs either "next", for discrete time, or "drift", for continuous time)");
    arguments.require(std::max(system.states.size(), system.channels.size()) <= most_coordinates, "",
                      "allows at most " + std::to_string(most_coordinates) + " states and as many channels");
    system.prior =
        TypedNoise(sheet.graph, sheet.mixture("prior", sources(Source::interval), system.states.size()))
            .over(system.dt);
    for (const Formula& input : arguments.formulas("known")) system.known.push_back(input.name);
    system.bound = bound_of(arguments, sheet, system.controls.size());
    mark_angles(arguments, sheet, system);
    system.scored_states = scored_states(arguments, sheet);
    if (arguments.has("error_measure")) system.error_measure = arguments.text("error_measure");
    return system;
  }

  static std::vector<std::string> scored_states(const Arguments& arguments, const Worksheet& sheet) {
    const std::vector<std::string> states = sheet.names("states");
    std::vector<std::string> scored = sheet.names("scored_states");
    for (std::size_t i = 0; i < scored.size(); ++i) {
      const std::string place = "scored_states/" + std::to_string(i);
      arguments.check(std::ranges::count(states, scored[i]) > 0, place,
                      "'" + scored[i] + R"(' is not a state; use a name from "states")");
      arguments.check(std::ranges::find(scored, scored[i]) - scored.begin() == static_cast<std::ptrdiff_t>(i),
                      place, "'" + scored[i] + "' is named twice; remove one");
    }
    return scored;
  }

  static Space channels_of(const Arguments& arguments, const Worksheet& sheet) {
    const auto count = static_cast<int>(arguments.formulas("observe").size());
    if (!arguments.has("channels")) return Space::numbered("y", count);
    arguments.check(std::ssize(sheet.names("channels")) == count, "channels",
                    "needs " + std::to_string(count) + R"( names, one for each formula of "observe")");
    return sheet.names("channels");
  }

  static ControlBound bound_of(const Arguments& arguments, Worksheet& sheet, int controls) {
    std::vector<double> limits = sheet.numbers("max_control");
    if (limits.size() == 1) limits = std::vector(controls, limits[0]);
    arguments.check(std::ssize(limits) == controls &&
                        std::ranges::none_of(limits, [](double limit) { return limit < 0; }),
                    "max_control", "must be one limit of at least 0, or one for each control");
    return {limits, arguments.text("bound") == "ball" ? ControlBound::ball : ControlBound::box};
  }

  static void mark_angles(const Arguments& arguments, Worksheet& sheet, Description& system) {
    const std::vector<std::string> angles = sheet.names("angles");
    const std::vector<double> periods =
        arguments.has("periods") ? sheet.numbers("periods") : std::vector(angles.size(), 2 * pi);
    arguments.require(periods.size() == angles.size() &&
                          std::ranges::all_of(periods, [](double period) { return period > 0; }),
                      "periods", R"(must hold a positive period for each of "angles")");
    for (std::size_t a = 0; a < angles.size(); ++a) {
      bool found = false;
      for (Space* space : {&system.states, &system.channels}) {
        for (int i = 0; i < space->size(); ++i) {
          if (space->names[i] == angles[a]) space->periods[i] = periods[a], found = true;
        }
      }
      arguments.check(
          found, "angles/" + std::to_string(a),
          "'" + angles[a] + R"(' is neither a state nor a channel; name the channels in "channels")");
    }
  }

  Program known_;
  Observation observation_;
  Dynamics dynamics_;
};

}  // namespace
}  // namespace filterbench::equations

FILTERBENCH_LIBRARY(filterbench::plugin<filterbench::equations::Equations>())
