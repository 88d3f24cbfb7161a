// The size up to which a plugin may work with a full covariance, whose memory grows as its square.
#pragma once

#include "filterbench/parameters.hpp"
#include "filterbench/system.hpp"

namespace filterbench {

inline constexpr int most_dense = 1000;

/// Refuses more than `most_dense` of the `coordinates`, which are "states" or "channels".
inline void require_dense_size(const Arguments& arguments, int count, const std::string& coordinates,
                               const std::string& remedy) {
  arguments.require(count <= most_dense, "",
                    "needs a full matrix over its " + std::to_string(count) + " " + coordinates +
                        ", and the limit is " + std::to_string(most_dense) + "; " + remedy);
}

/// The system, for a filter or a controller that takes covariances of all its states and all its channels.
inline const System& with_dense_size(const Arguments& arguments, const char* remedy) {
  const Description& system = arguments.system().description();
  require_dense_size(arguments, system.states.size(), "states", remedy);
  require_dense_size(arguments, system.channels.size(), "channels", remedy);
  return arguments.system();
}

}  // namespace filterbench
