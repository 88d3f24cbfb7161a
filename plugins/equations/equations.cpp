// A system typed into the scenario. Its formulas are parsed (parser.hpp) and evaluated (evaluator.hpp) into a
// graph (graph.hpp), which is differentiated and compiled into programs (program.hpp) that the maps run
// (formula_map.hpp).
#include "description.hpp"
#include "dynamics.hpp"
#include "observation.hpp"
#include "prescribed.hpp"
#include "systems/systems.hpp"

namespace filterbench::equations {
namespace {

Parameter per(const char* coordinates, Parameter parameter) {
  parameter.per = coordinates;
  return parameter;
}

class Equations : public System {
 public:
  static Declaration declare() {
    return {
        "equations",
        "A system typed into the scenario as formulas, in discrete or continuous time",
        "",
        {{"states", Type::texts, required, R"(Names of the states; "x[40]" is a vector of 40)"},
         per("states", {"rotations", Type::texts, optional, "The states that are rotations in space"}),
         {"controls", Type::texts, optional, "Names of the controls"},
         {"channels", Type::texts, optional, "Names of the observed channels; y1, y2, ... if left out"},
         {"constants", Type::named_formulas, optional,
          "Named numbers or vectors, each of which can be swept"},
         {"define", Type::named_formulas, optional, "Named formulas for the others to use"},
         {"tables", Type::object, optional,
          R"(Named lookup tables that formulas call: {"x": [...], "y": [...]}, with "z" in two dimensions, or a file)"},
         per("states",
             {"units", Type::object, optional, "The units of states, channels and controls, by name"}),
         {"known", Type::named_formulas, optional,
          "Named inputs that a log supplies, each with the formula in t and k that a simulation uses"},
         per("states", {"next", Type::formulas, optional, "Discrete time: each state at the next step"}),
         per("states", {"drift", Type::formulas, optional, "Continuous time: each state's rate of change"}),
         {"noises", Type::named_formulas, optional,
          "Named independent Gaussians of mean 0 for next to use, each with its variance"},
         per("states", {"Q", Type::formula_mixture, optional,
                        "Process noise per step, which may depend on dt, the states and the inputs"}),
         per("states",
             {"diffusion", Type::formulas, optional,
              "With drift, in place of Q: each state's own noise, as a standard deviation per root of time"}),
         per("states", {"intensity", Type::formula_mixture, optional,
                        "With drift, in place of Q: the covariance of the noise per unit of time"}),
         {"substeps", Type::integer, optional,
          "With drift: Runge-Kutta steps per dt; chosen by error control if left out", between(1, 10000)},
         per("channels", {"observe", Type::formulas, required, "Each channel without its noise"}),
         per("channels", {"R", Type::formula_mixture, optional,
                          "Observation noise, which may depend on dt, the states and the inputs"}),
         per("channels", {"scale", Type::formulas, optional,
                          "In place of R: the scale of each channel's noise, which may depend on the state"}),
         {"likelihood", Type::text, R"("gaussian")",
          "The law of the noise that scale multiplies, or of counts whose means are observe",
          one_of({"gaussian", "student-t", "laplace", "poisson", "negative-binomial"})},
         {"degrees_of_freedom", Type::number, "4", "Of student-t", between(0.1, 1e6)},
         per("channels", {"size", Type::formulas, optional,
                          "Of negative-binomial, whose variance is mean + mean^2/size; 5 if left out"}),
         per("channels",
             {"available", Type::formulas, optional,
              "In a simulation, a condition under which each channel reports; always if left out"}),
         {"detection_probability", Type::number, optional,
          "In a simulation, the chance that an episode gets a step's observation; 1 if left out",
          between(0, 1)},
         per("states", {"prior", Type::formula_mixture, required, "The state at step 0"}),
         per("states", {"angles", Type::texts, optional, "The states and channels that are angles"}),
         {"periods", Type::formulas, optional, "The period of each of those angles; 2*pi if left out"},
         per("controls",
             {"max_control", Type::formulas, "1", "Bound on the size of each control, or one for all"}),
         {"bound", Type::text, R"("box")", "Whether controls lie in a box or a ball",
          one_of({"box", "ball"})},
         per("controls", {"actions", Type::formulas, optional,
                          "In place of a bound: a list of the only controls allowed"}),
         {"dt", Type::number, "1", "Time per step, unless a log gives the times", positive()},
         {"observed_at_start", Type::flag, "true", "Whether step 0 is observed"},
         {"continuously_observed", Type::flag, "false",
          "Whether y is dZ/dt for dZ = h dt + sigma dW; R is then sigma^2/dt, and step 0 is not observed"},
         per("states", {"scored_states", Type::texts, optional,
                        "The states that measures of error score by default; all if left out"}),
         {"error_measure", Type::text, optional,
          "The measure of error that the system's field reports; rmse if left out",
          one_of({"rmse", "spatial-rmse", "mse", "error", "crps"})}}};
  }

  explicit Equations(const Arguments& arguments) : Equations(arguments, FormulaReader(arguments)) {}

  [[nodiscard]] const Map& transition() const override { return *dynamics_.transition; }
  [[nodiscard]] Gaussians process_noise(double dt) const override { return dynamics_.noise.over(dt); }
  [[nodiscard]] CovarianceMap process_covariance() const override { return dynamics_.noise.covariance; }
  [[nodiscard]] const Disturbance* disturbance() const override { return dynamics_.disturbance.get(); }

  [[nodiscard]] const Map& observation() const override { return observation_.map(); }
  [[nodiscard]] const Sensor* sensor() const override { return observation_.sensor(); }
  [[nodiscard]] Gaussians observation_noise(double dt) const override {
    return sensor() == nullptr ? observation_.noise().over(dt) : System::observation_noise(dt);
  }
  [[nodiscard]] CovarianceMap observation_covariance() const override {
    return observation_.noise().covariance;
  }
  [[nodiscard]] Availability availability() const override { return observation_.availability(); }

  void known_inputs(int step, Random& /*random*/, Block out) const override {
    if (!out.empty()) known_.run({step * description().dt, static_cast<double>(step), description().dt}, out);
  }

 private:
  Equations(const Arguments& arguments, FormulaReader&& reader)
      : System(describe(reader)),
        known_(reader.graph, reader.read_declared("known", reader.known, clock_sources)),
        observation_(reader, *this),
        dynamics_(arguments.has("drift") ? read_drift(reader, description()) : read_next(reader)) {}

  Program known_;
  Observation observation_;
  Dynamics dynamics_;
};

}  // namespace
}  // namespace filterbench::equations

FILTERBENCH_LIBRARY(filterbench::plugin<filterbench::equations::Equations>(),
                    filterbench::equations::prescribed_controller())
