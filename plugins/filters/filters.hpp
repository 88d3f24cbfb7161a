#pragma once

#include "citations.hpp"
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

/// The log of a term's weight times its density at its mean.
inline double log_peak(const Term& term) {
  return term.log_weight - 0.5 * log_volume(static_cast<int>(term.mean.size()), term.factors);
}

/// The system, for a filter of Kalman's kind.
inline const System& with_additive_noise(const Arguments& arguments) {
  arguments.require(arguments.system().sensor() == nullptr, "",
                    "needs an observation that is h(x) plus Gaussian or mixture noise; for this likelihood "
                    "use bootstrap, grid or fpf");
  return arguments.system();
}

}  // namespace filterbench
