// A filter and its controller on a model whose coordinates are not the truth's. They are given their inputs
// in the model's order. Their belief stays on the model's states.
#pragma once

#include <memory>

#include "filterbench/controller.hpp"
#include "filterbench/filter.hpp"
#include "filterbench/measure.hpp"
#include "filterbench/parameters.hpp"
#include "model_match.hpp"

namespace filterbench::host {

/// Rearranges the truth's coordinates as the model's. Each result lasts until the next call, and has adjoints
/// if what it was made from has.
class ModelCoordinates {
 public:
  explicit ModelCoordinates(const ModelMatch& match);

  Step of(Step step);
  Observation of(Observation y);
  /// A state that the truth lacks is 0.
  Scene of(Scene scene);
  /// Adds the adjoints of the results since the last call to those of their originals.
  void pull_back();

 private:
  struct Rows {
    std::vector<int> sources{};  ///< empty if no row moves
    Buffer storage{};
    ConstBlock original{}, latest{};

    ConstBlock of(ConstBlock from);
    void pull_back();
  };

  std::span<const int> channels_of(std::span<const int> present);

  Rows states_, channels_, controls_, known_;
  std::vector<int> present_;
};

class MatchedFilter final : public Filter {
 public:
  MatchedFilter(std::unique_ptr<Filter> filter, ModelMatch match)
      : filter_(std::move(filter)), match_(std::move(match)), model_(match_) {}

  /// Of any filter that was built for this truth.
  static ModelMatch match_of(const Filter& filter, const Description& truth) {
    const auto* own = dynamic_cast<const MatchedFilter*>(&filter);
    return own != nullptr ? own->match_ : ModelMatch(truth, truth);
  }

  [[nodiscard]] FilterTraits traits() const override { return filter_->traits(); }
  void start(int episodes, Random random) override { filter_->start(episodes, random); }
  void predict(const Step& step, Random random) override { filter_->predict(model_.of(step), random); }
  void update(const Step& step, const Observation& y, Random random, Block log_likelihood) override {
    filter_->update(model_.of(step), model_.of(y), random, log_likelihood);
  }
  [[nodiscard]] Belief belief() override { return filter_->belief(); }
  [[nodiscard]] std::vector<EventCount> tallies() const override { return filter_->tallies(); }
  void innovations(const Step& step, const Observation& y, const Innovations& out) override;
  [[nodiscard]] Smoother* smoother() override { return filter_->smoother(); }
  void adopt(const Belief& belief) override { filter_->adopt(belief); }

  void pull_back_predict(const Step& step, const Mixture& before, const Mixture& after) override {
    filter_->pull_back_predict(model_.of(step), before, after);
    model_.pull_back();
  }
  void pull_back_update(const Step& step, const Observation& y, const Mixture& before,
                        const Mixture& after) override {
    filter_->pull_back_update(model_.of(step), model_.of(y), before, after);
    model_.pull_back();
  }

 private:
  std::unique_ptr<Filter> filter_;
  ModelMatch match_;
  ModelCoordinates model_;
  Buffer innovations_;
};

/// The filter itself, if its model has the truth's coordinates.
std::unique_ptr<Filter> matched(std::unique_ptr<Filter> filter, const ModelMatch& match,
                                const Arguments& arguments);

class MatchedController final : public Controller {
 public:
  MatchedController(std::unique_ptr<Controller> controller, const ModelMatch& match)
      : controller_(std::move(controller)), places_(match.controls), model_(match) {}

  void decide(const Step& step, const Belief& belief, Random random, Block controls) override;
  [[nodiscard]] Learner* learner() override { return controller_->learner(); }
  void pull_back(const Step& step, const Mixture& belief, Block controls) override;

 private:
  std::unique_ptr<Controller> controller_;
  std::vector<int> places_;
  ModelCoordinates model_;
  Buffer controls_;
};

}  // namespace filterbench::host
