#pragma once

#include "basis.hpp"

namespace filterbench {

/// The base of gains that need the true density, and so exist only in a gain study.
class InformedGain : public Gain {
 public:
  [[nodiscard]] GainTraits traits() const override { return {.knows_density = true}; }

 protected:
  explicit InformedGain(const Arguments& arguments) : density_(density_of(arguments)), choice_(arguments) {}

  const KnownDensity& density_;
  BasisChoice choice_;

 private:
  static const KnownDensity& density_of(const Arguments& arguments) {
    arguments.require(arguments.problem() != nullptr && arguments.problem()->density() != nullptr, "",
                      "needs the true density, which only some gain problems give");
    return *arguments.problem()->density();
  }
};

}  // namespace filterbench
