#pragma once

#include "citations.hpp"
#include "filterbench/dense_limit.hpp"
#include "filterbench/noise.hpp"
#include "filterbench/plugin.hpp"
#include "filterbench/system.hpp"

namespace filterbench {

Plugin ekf_filter();
Plugin gsf_filter();
Plugin grid_filter();
Plugin bootstrap_filter();
Plugin fpf_filter();
Plugin ukf_filter();
Plugin ckf_filter();
Plugin gauss_hermite_filter();
Plugin enkf_filter();
Plugin etkf_filter();
Plugin rts_smoother();
Plugin ensemble_smoother();
Plugin particle_smoother();

/// The system, for a filter that keeps a covariance of its states.
inline const System& with_few_states(const Arguments& arguments) {
  return with_dense_size(arguments, "use enkf or etkf");
}

/// The system, for a filter of Kalman's kind.
inline const System& with_additive_noise(const Arguments& arguments) {
  arguments.require(arguments.system().sensor() == nullptr, "",
                    "needs an observation that is h(x) plus Gaussian or mixture noise; for this likelihood "
                    "use bootstrap, grid or fpf");
  return arguments.system();
}

}  // namespace filterbench
