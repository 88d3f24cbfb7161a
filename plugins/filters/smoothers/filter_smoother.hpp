// What the smoothers share: a filter makes their forward pass.
#pragma once

#include "filterbench/plugin.hpp"
#include "filterbench/smoother.hpp"

namespace filterbench {

class FilterSmoother : public Smoother {
 public:
  [[nodiscard]] FilterTraits traits() const final {
    FilterTraits traits = filter_->traits();
    traits.differentiable = false;
    traits.stored_per_step = stored_per_step();
    return traits;
  }

  void update(const Step& step, const Observation& y, Random random, Block log_likelihood) override {
    filter_->update(step, y, random, log_likelihood);
  }
  [[nodiscard]] Belief belief() final { return filter_->belief(); }
  [[nodiscard]] std::vector<EventCount> tallies() const final { return filter_->tallies(); }
  void innovations(const Step& step, const Observation& y, const Innovations& out) final {
    filter_->innovations(step, y, out);
  }

 protected:
  explicit FilterSmoother(std::unique_ptr<Filter> filter) : filter_(std::move(filter)) {}

  /// A built-in filter, for a smoother that declares its parameters as its own.
  static std::unique_ptr<Filter> build(const Plugin& filter, const Arguments& arguments) {
    return std::get<Factory<Filter>>(filter.factory)(arguments);
  }

  [[nodiscard]] virtual double stored_per_step() const = 0;

  std::unique_ptr<Filter> filter_;
};

}  // namespace filterbench
