// What a network learns from episodes under another controller, before it has any say in them.
#pragma once

#include "control_law.hpp"
#include "filterbench/learner.hpp"

namespace filterbench::neural {

/// The inputs' offsets, then their scales. Features are centred as they are under random controls, and those
/// with units are scaled, so that training does not depend on the units of the state.
std::vector<double> survey(Gym& gym, Features features, const ControlBound& bound);

/// Fits one network, the same at every step, to a teacher's decisions. `weights` holds the start and the
/// result.
void imitate(Gym& gym, Controller& teacher, ControlLaw law, const Layout& layout, const ControlBound& bound,
             std::vector<double>& weights);

}  // namespace filterbench::neural
