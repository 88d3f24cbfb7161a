// What a network learns from episodes under another controller, before it is trained on its own.
#pragma once

#include "control_law.hpp"
#include "filterbench/learner.hpp"

namespace filterbench::neural {

/// The inputs' offsets, then their scales. Features are centred as they are under random controls, and those
/// with units are scaled, so that training does not depend on the units of the state.
std::vector<double> find_standardisation(Gym& gym, const Features& features, const ControlBound& bound);

/// Centres and scales the features with units as they are under a teacher instead. It may hold the state in a
/// far smaller region than random controls do, as on an unstable plant.
void restandardise(Gym& gym, Controller& teacher, const Features& features, std::span<double> weights);

/// Fits one network, the same at every step, to a teacher's decisions. `weights` holds the start and the
/// result.
void imitate(Gym& gym, Controller& teacher, ControlLaw law, std::vector<double>& weights);

}  // namespace filterbench::neural
