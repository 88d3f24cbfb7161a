#include "controllers.hpp"
#include "filterbench/c_export.hpp"
#include "neural/c_source.hpp"
#include "neural/cost.hpp"
#include "neural/pretraining.hpp"
#include "neural/trainer.hpp"

namespace filterbench {
namespace {

using neural::Features;

/// A network per step, trained on the cost of whole episodes (Baglietto et al., section IV).
class Neural : public Controller, public Learner {
 public:
  static Declaration declare() {
    Declaration declared{
        "neural",
        "A network per step, trained through the filter and the plant (the extended Ritz method)",
        citations::active_estimation,
        {{"recipe", Type::text, R"("default")",
          "Sets the parameters below that are left out; the paper's values are in brackets",
          one_of({"default", "paper"})}}};
    for (const auto& more : {neural::Cost::parameters(), method_parameters(), common_parameters()})
      std::ranges::copy(more, std::back_inserter(declared.parameters));
    return declared;
  }

  explicit Neural(const Arguments& arguments)
      : system_(arguments.system()),
        bound_(system_.description().bound),
        hidden_(arguments.integer("hidden")),
        falls_back_(!arguments.has("fallback") || arguments.flag("fallback")),
        cost_(arguments, arguments.text("recipe") == "paper") {
    const bool paper = arguments.text("recipe") == "paper", declares = system_.feature_map() != nullptr;
    // With actions each episode runs twice, and long steps would end the exploration too soon.
    const auto setting = [&](const char* name, double usual, double with_actions, double papers) {
      return arguments.given(name).value_or(paper ? papers : bound_.actions.empty() ? usual : with_actions);
    };
    const auto word = [&](const char* name, const char* usual, const char* papers) -> std::string {
      return arguments.has(name) ? arguments.text(name) : paper ? papers : usual;
    };
    method_ = {.episodes = static_cast<int>(setting("episodes", 800000, 400000, 50000)),
               .restarts = static_cast<int>(setting("restarts", 32, 8, 1)),
               .batch = static_cast<int>(setting("batch", 64, 64, 1)),
               .rate = setting("learning_rate", 0.01, 0.003, 0.01),
               .adam = word("optimizer", "adam", "sgd") == "adam"};
    // Features in a frame of their own do not tell which way a discrete action points.
    const bool suits = declares && (bound_.actions.empty() || system_.control_frame() == nullptr);
    const std::string features = word("features", suits ? "declared" : "moments", "raw");
    kind_ = features == "declared" ? Features::Kind::declared
            : features == "raw"    ? Features::Kind::raw
                                   : Features::Kind::moments;
    arguments.check(declares || features != "declared", "features",
                    "cannot be \"declared\", because the system declares none");
    arguments.check(system_.description().controls.size() > 0, "", "needs a system with controls");

    if (method_.restarts > 1) teacher_ = arguments.controller("teacher");
    arguments.check(!teacher_ || teacher_->learner() == nullptr, "teacher",
                    "must be a controller that needs no training");
  }

  [[nodiscard]] Learner* learner() override { return this; }

  PolicyShape prepare(int steps, const Belief& prior) override {
    const Features features(system_, kind_, prior);
    const auto outputs = bound_.actions.empty() ? bound_.limits.size() : bound_.actions.size();
    layout_ = {static_cast<int>(features.list().size()), hidden_, static_cast<int>(outputs), steps};
    if (static_cast<double>(steps) * hidden_ * (layout_.inputs + layout_.outputs + 1) > most_weights) {
      throw std::length_error("it would have over 20 million weights; lower hidden or steps");
    }
    laws_ = std::vector(1, neural::ControlLaw(features, layout_, bound_));
    return {{{"controller", "neural"},
             {"steps", std::to_string(steps)},
             {"features", features.summary()},
             {"hidden", std::to_string(hidden_)},
             {"controls", controls_in_words() + (features.has_frame() ? ", in the system's frame" : "")}},
            layout_.size()};
  }

  std::vector<CostTerm> take_cost() override { return cost_.take_terms(layout_.steps); }
  std::unique_ptr<Controller> take_fallback() override { return falls_back_ ? std::move(teacher_) : nullptr; }

  void use(std::span<const double> weights, std::span<double> gradient) override {
    weights_ = weights;
    explores_ = !gradient.empty() && laws_[0].is_discrete();
    while (!gradient.empty() && std::ssize(laws_) < layout_.steps) laws_.push_back(laws_[0]);
    for (neural::ControlLaw& law : laws_) law.use(weights, gradient);
  }

  Policy train(Gym& gym, Random random) override {
    std::vector<double> standardisation(layout_.scales(), 0);
    standardisation.resize(2 * layout_.scales(), 1);
    if (kind_ != Features::Kind::raw)
      standardisation = find_standardisation(gym, laws_[0].features(), bound_);
    return neural::Trainer(gym, method_, layout_, laws_[0].features().list())
        .train(standardisation, random, [&](std::vector<double>& weights) {
          if (kind_ != Features::Kind::raw) restandardise(gym, *teacher_, laws_[0].features(), weights);
          imitate(gym, *teacher_, laws_[0], weights);
        });
  }

  void decide(const Step& step, const Belief& belief, Random random, Block controls) override {
    neural::ControlLaw& law = laws_[step.index % laws_.size()];
    explores_ ? law.explore(step, belief, random, controls) : law.decide(step, step.index, belief, controls);
  }

  void pull_back(const Step& step, const Mixture& belief, Block controls) override {
    laws_[step.index].pull_back(step, belief, controls);
  }

  void reinforce(int step, ConstBlock advantage) override { laws_[step].reinforce(step, advantage); }

  [[nodiscard]] std::string c_source(const std::string& function) const override {
    return neural::c_source(laws_[0], weights_, function);
  }

 private:
  static constexpr double most_weights = 2e7;

  static std::vector<Parameter> method_parameters() {
    return {
        {"features", Type::text, optional,
         "The network's inputs: those that the system declares, else moments [raw]",
         one_of({"declared", "moments", "raw"})},
        {"hidden", Type::integer, "20", "Hidden units per step", between(1, 10000)},
        {"optimizer", Type::text, optional, "adam [sgd]", one_of({"adam", "sgd"})},
        {"learning_rate", Type::number, optional, "0.01, or 0.003 with actions [0.01]", positive()},
        {"batch", Type::integer, optional, "Episodes per gradient: 64 [1]", between(1, 65536)},
        {"restarts", Type::integer, optional, "Starts, of which the best is kept: 32, or 8 with actions [1]",
         between(1, 1000)},
        {"teacher", Type::controller, R"("heuristic")",
         "With restarts, one of them begins by imitating this controller"},
        {"fallback", Type::flag, optional,
         "With restarts, whether the teacher decides in place of a network that has ended up worse: true"},
        {"episodes", Type::integer, optional,
         "Training episodes, over all restarts: 800000, or 400000 with actions [50000]", between(1, 1e9)}};
  }

  [[nodiscard]] std::string controls_in_words() const {
    std::string text = !bound_.actions.empty()              ? "actions of"
                       : bound_.shape == ControlBound::ball ? "a ball of"
                                                            : "a box of";
    for (const std::string& name : system_.description().controls.names) text += " " + name;
    for (const auto& action : bound_.actions) {
      text += &action == &bound_.actions.front() ? ":" : ",";
      for (const double control : action) text.append(" ").append(c_literal(control));
    }
    return text;
  }

  const System& system_;
  const ControlBound& bound_;
  int hidden_;
  bool falls_back_, explores_ = false;
  neural::Cost cost_;
  Features::Kind kind_;
  neural::Method method_{};
  neural::Layout layout_;
  std::unique_ptr<Controller> teacher_;
  std::span<const double> weights_;
  /// In training each step has its own, whose values the backward pass reads.
  std::vector<neural::ControlLaw> laws_;
};

}  // namespace

Plugin neural_controller() { return plugin<Neural>(); }

}  // namespace filterbench
