#pragma once

#include <array>

#include "citations.hpp"
#include "filterbench/plugin.hpp"

namespace filterbench {

Plugin circle_localization_system();
Plugin bearing_only_system();
Plugin linear_gaussian_system();
Plugin bimodal_parameter_system();
Plugin ship_system();

inline std::array<double, 2> plane_point(const Arguments& arguments, const std::string& name) {
  const auto values = arguments.numbers(name);
  arguments.require(values.size() == 2, name, "must be a point in the plane, [x, y]");
  return {values[0], values[1]};
}

}  // namespace filterbench
