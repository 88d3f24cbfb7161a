// Rotations in formulas. A formula holds one as a unit quaternion, and a state as its rotation vector.
#pragma once

#include "filterbench/space.hpp"
#include "functions.hpp"

namespace filterbench::equations {

std::vector<Function> rotation_functions();

/// How fast the states' coordinates change, from a drift that gives each rotation's angular velocity about
/// the body's axes. It holds below an angle of 2 pi, so an integrator must keep the rotation vectors
/// `shortened`.
Expressions coordinate_rates(const Space& states, Expressions drift);
/// The same point, with no rotation vector longer than pi.
Expressions shortened(const Space& states, Expressions point);

// These throw as a function does.

/// The rotation by `b` and then by `a`.
Value composition(const Value& a, const Value& b);
Value rotation_of_vector(const Value& vector);
/// From w, x, y and z, of any length and sign.
Value rotation_of_quaternion(const Value& numbers);
Value vector_of_rotation(const Value& rotation);

}  // namespace filterbench::equations
