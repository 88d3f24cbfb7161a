// Eigen's rotations, as the independent check on ours.
#pragma once

#include <Eigen/Geometry>

namespace filterbench::testing {

inline Eigen::Quaterniond turn_by(const Eigen::Vector3d& vector) {
  return Eigen::Quaterniond(Eigen::AngleAxisd(vector.norm(), vector.normalized()));
}

}  // namespace filterbench::testing
