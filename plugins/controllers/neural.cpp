#include "controllers.hpp"
#include "neural/rehearsals.hpp"
#include "neural/trainer.hpp"

namespace filterbench {
namespace {

using neural::Features;

/// Minimises rho (process cost) + (1 - rho) (final uncertainty) over a network per step (Baglietto et al.,
/// section IV).
class Neural : public Controller, public Learner {
 public:
  static Declaration declare() {
    Declaration declared{
        "neural",
        "A network per step, trained through the filter and the plant (the extended Ritz method)",
        citations::active_estimation,
        {{"recipe", Type::text, R"("default")",
          "Sets the parameters below that are left out; the paper's values are in brackets",
          one_of({"default", "paper"})},
         {"rho", Type::number, "0.01", "Weight of the process cost; the uncertainty has 1 - rho",
          between(0, 1)},
         {"uncertainty", Type::measure, R"("renyi2")", "The measure of the final belief to minimise"},
         {"calibration", Type::measure, R"("nll")",
          "A measure that punishes a wrong belief, blended into the uncertainty"},
         {"blend", Type::number, optional, "The calibration's share of the uncertainty: 0.5 [0]",
          between(0, 1)},
         {"control_cost", Type::measure, R"("control-cost")", "Process cost of each control"},
         {"state_cost", Type::measure, optional,
          "Process cost of each state before the last, such as state-cost"},
         {"terminal_cost", Type::measure, optional, "Process cost of the last state"},
         {"features", Type::text, optional,
          "The network's inputs: those that the system declares, else moments [raw]",
          one_of({"declared", "moments", "raw"})},
         {"hidden", Type::integer, "20", "Hidden units per step", between(1, 10000)},
         {"optimizer", Type::text, optional, "adam [sgd]", one_of({"adam", "sgd"})},
         {"learning_rate", Type::number, optional, "0.01 [0.01]", positive()},
         {"batch", Type::integer, optional, "Episodes per gradient: 64 [1]", between(1, 65536)},
         {"restarts", Type::integer, optional, "Starts that compete: 32 [1]", between(1, 1000)},
         {"teacher", Type::controller, R"("heuristic")",
          "With restarts, one of them begins by imitating this controller"},
         {"episodes", Type::integer, optional, "Training episodes, over all restarts: 800000 [50000]",
          between(1, 1e9)}}};
    std::ranges::copy(common_parameters(), std::back_inserter(declared.parameters));
    return declared;
  }

  explicit Neural(const Arguments& arguments)
      : system_(arguments.system()), hidden_(arguments.integer("hidden")) {
    const bool paper = arguments.text("recipe") == "paper", declares = system_.feature_map() != nullptr;
    const auto setting = [&](const char* name, double usual, double papers) {
      return arguments.given(name).value_or(paper ? papers : usual);
    };
    const auto count = [&](const char* name, int usual, int papers) {
      return static_cast<int>(setting(name, usual, papers));
    };
    const auto word = [&](const char* name, const char* usual, const char* papers) -> std::string {
      return arguments.has(name) ? arguments.text(name) : paper ? papers : usual;
    };
    method_ = {count("episodes", 800000, 50000), count("restarts", 32, 1), count("batch", 64, 1),
               setting("learning_rate", 0.01, 0.01), word("optimizer", "adam", "sgd") == "adam"};
    const std::string features = word("features", declares ? "declared" : "moments", "raw");
    kind_ = features == "declared" ? Features::Kind::declared
            : features == "raw"    ? Features::Kind::raw
                                   : Features::Kind::moments;
    arguments.check(declares || features != "declared", "features",
                    "cannot be \"declared\", because the system declares none");
    arguments.check(system_.description().controls.size() > 0, "", "needs a system with controls");

    if (method_.restarts > 1) teacher_ = arguments.controller("teacher");
    arguments.check(!teacher_ || teacher_->learner() == nullptr, "teacher",
                    "must be a controller that needs no training");

    const auto add_cost = [&](const std::string& name, double weight, bool on_the_way, bool at_end) {
      if (!arguments.has(name) || weight == 0) return;
      cost_.push_back({arguments.measure(name), weight, on_the_way, at_end});
      arguments.check(cost_.back().measure->traits().differentiable, name,
                      "must be a measure that can be differentiated");
    };
    const double rho = arguments.number("rho"), blend = setting("blend", 0.5, 0);
    add_cost("uncertainty", (1 - rho) * (1 - blend), false, true);
    add_cost("calibration", (1 - rho) * blend, false, true);
    add_cost("control_cost", rho, true, true);
    add_cost("state_cost", rho, true, false);
    add_cost("terminal_cost", rho, false, true);
  }

  [[nodiscard]] Learner* learner() override { return this; }

  PolicyShape prepare(int steps, const Belief& prior) override {
    const Description& system = system_.description();
    const Features features(system_, kind_, prior);
    layout_ = {static_cast<int>(features.list().size()), hidden_, system.controls.size(), steps};
    if (static_cast<double>(steps) * hidden_ * (layout_.inputs + layout_.outputs + 1) > most_weights) {
      throw std::length_error("it would have over 20 million weights; lower hidden or steps");
    }
    laws_ = std::vector(1, neural::ControlLaw{features, {layout_, system.bound}});
    std::string controls = system.bound.shape == ControlBound::ball ? "a ball of" : "a box of";
    for (const std::string& name : system.controls.names) controls += " " + name;
    if (features.has_frame()) controls += ", in the system's frame";
    return {{{"controller", "neural"},
             {"steps", std::to_string(steps)},
             {"features", features.summary()},
             {"hidden", std::to_string(hidden_)},
             {"controls", controls}},
            layout_.size()};
  }

  std::vector<CostTerm> take_cost() override { return std::move(cost_); }

  void use(std::span<const double> weights, std::span<double> gradient) override {
    while (!gradient.empty() && std::ssize(laws_) < layout_.steps) laws_.push_back(laws_[0]);
    for (neural::ControlLaw& law : laws_) law.network.use(weights, gradient);
  }

  Policy train(Gym& gym, Random random) override {
    const ControlBound& bound = system_.description().bound;
    std::vector<double> standardisation(layout_.scales(), 0);
    standardisation.resize(2 * layout_.scales(), 1);
    if (kind_ != Features::Kind::raw) standardisation = survey(gym, laws_[0].features, bound);
    return neural::Trainer(gym, method_, layout_, laws_[0].features.list())
        .train(standardisation, random, [&](std::vector<double>& weights) {
          imitate(gym, *teacher_, laws_[0], layout_, bound, weights);
        });
  }

  void decide(const Step& step, const Belief& belief, Random /*random*/, Block controls) override {
    laws_[step.index % laws_.size()].decide(step, step.index, belief, controls);
  }

  void pull_back(const Step& step, const Mixture& belief, Block controls) override {
    neural::ControlLaw& law = laws_[step.index];
    law.features.pull_back(step, belief, law.pull_back_to_inputs(step, step.index, controls));
  }

 private:
  static constexpr double most_weights = 2e7;

  const System& system_;
  int hidden_;
  Features::Kind kind_;
  neural::Method method_{};
  std::vector<CostTerm> cost_;
  neural::Layout layout_;
  std::unique_ptr<Controller> teacher_;
  /// In training each step has its own, whose values the backward pass reads.
  std::vector<neural::ControlLaw> laws_;
};

}  // namespace

Plugin neural_controller() { return plugin<Neural>(); }

}  // namespace filterbench
