// A transition that covers each interval by repeating a shorter one.
#pragma once

#include <memory>

#include "filterbench/system.hpp"

namespace filterbench::equations {

class Substeps final : public Map {
 public:
  Substeps(std::unique_ptr<const Map> substep, double longest)
      : substep_(std::move(substep)), longest_(longest) {}

  void evaluate(const Step& step, ConstBlock x, Block value, Block jacobian) const override;
  void pull_back(const Step& step, ConstBlock x, Block value, Block jacobian) const override;
  [[nodiscard]] std::string formula(int output) const override { return substep_->formula(output); }

 private:
  std::unique_ptr<const Map> substep_;
  double longest_;
};

}  // namespace filterbench::equations
