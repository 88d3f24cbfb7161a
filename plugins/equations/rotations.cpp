#include "rotations.hpp"

#include <stdexcept>

namespace filterbench::equations {
namespace {

using Rotation = Quaternion<Expression>;

Vector3<Expression> as_vector(const Value& x) {
  if (x.kind != Value::vector || x.size() != 3)
    throw std::invalid_argument("needs a vector of 3, not " + x.description());
  return {x[0], x[1], x[2]};
}

Rotation as_rotation(const Value& x) {
  if (x.kind != Value::rotation) {
    throw std::invalid_argument(
        "needs a rotation, not " + x.description() +
        R"(; make one with rotation, quaternion or euler, or list the state in "rotations")");
  }
  return {x[0], {x[1], x[2], x[3]}};
}

Value value_of(const Vector3<Expression>& v) { return {Value::vector, {v[0], v[1], v[2]}}; }
Value value_of(const Rotation& q) { return {Value::rotation, {q.w, q.v[0], q.v[1], q.v[2]}}; }

/// Roll about x, then pitch about y, then yaw about z, all three axes being the world's.
Value rotation_of_euler_angles(const Value& angles) {
  const auto about = [halves = scaled(0.5, as_vector(angles))](int axis) {
    const Expression zero = halves[axis].graph->constant(0);
    Rotation q{cos(halves[axis]), {zero, zero, zero}};
    q.v[axis] = sin(halves[axis]);
    return q;
  };
  return value_of(about(2) * about(1) * about(0));
}

/// The world's z axis in the body's frame, which fixes roll and pitch.
Vector3<Expression> vertical(const Value& rotation) {
  const auto [w, v] = as_rotation(rotation);
  return {2.0 * (v[0] * v[2] - w * v[1]), 2.0 * (v[1] * v[2] + w * v[0]),
          1.0 - 2.0 * (v[0] * v[0] + v[1] * v[1])};
}

Value roll(Values x) {
  const auto up = vertical(*x[0]);
  return atan2(up[1], up[2]);
}

Value pitch(Values x) {
  const auto up = vertical(*x[0]);
  return atan2(-up[0], sqrt(up[1] * up[1] + up[2] * up[2]));
}

Value yaw(Values x) {
  const auto [w, v] = as_rotation(*x[0]);
  return atan2(2.0 * (v[0] * v[1] + w * v[2]), 1.0 - 2.0 * (v[1] * v[1] + v[2] * v[2]));
}

}  // namespace

Expressions coordinate_rates(const Space& states, Expressions drift) {
  for (const int first : states.rotations) {
    const Expressions x = drift[first].graph->inputs(Source::state, first + 3);
    inverse_right_jacobian(three_of(x, first)).apply(&drift[first], 1);
  }
  return drift;
}

Expressions shortened(const Space& states, Expressions point) {
  for (const int first : states.rotations)
    std::ranges::copy(rotation_vector(from_rotation_vector(three_of(point, first))), &point[first]);
  return point;
}

Value composition(const Value& a, const Value& b) {
  if (a.kind != Value::rotation || b.kind != Value::rotation) {
    throw std::invalid_argument("takes a rotation only with another, not " + a.description() + " with " +
                                b.description() +
                                "; rotate(q, v) turns a vector, and rotation(v) makes a rotation of one");
  }
  return value_of(as_rotation(a) * as_rotation(b));
}

Value rotation_of_vector(const Value& vector) { return value_of(from_rotation_vector(as_vector(vector))); }

Value rotation_of_quaternion(const Value& numbers) {
  if (numbers.kind != Value::vector || numbers.size() != 4)
    throw std::invalid_argument("needs the four numbers w, x, y and z, not " + numbers.description());
  Expression squared = numbers[0] * numbers[0];
  for (int i = 1; i < 4; ++i) squared = squared + numbers[i] * numbers[i];
  Expressions unit;
  for (const Expression& number : numbers.entries) unit.push_back(number / sqrt(squared));
  return {Value::rotation, std::move(unit)};
}

Value vector_of_rotation(const Value& rotation) { return value_of(rotation_vector(as_rotation(rotation))); }

std::vector<Function> rotation_functions() {
  return {{"cross", 2, [](Values x) { return value_of(cross(as_vector(*x[0]), as_vector(*x[1]))); }},
          {"rotation", 1, [](Values x) { return rotation_of_vector(*x[0]); }},
          {"quaternion", 4, [](Values x) { return rotation_of_quaternion(joined(x)); }},
          {"quaternion", 1, [](Values x) { return rotation_of_quaternion(*x[0]); }},
          {"euler", 3, [](Values x) { return rotation_of_euler_angles(joined(x)); }},
          {"euler", 1, [](Values x) { return rotation_of_euler_angles(*x[0]); }},
          {"product", 2, [](Values x) { return composition(*x[0], *x[1]); }},
          {"inverse", 1, [](Values x) { return value_of(inverse(as_rotation(*x[0]))); }},
          {"rotate", 2, [](Values x) { return value_of(rotate(as_rotation(*x[0]), as_vector(*x[1]))); }},
          {"rotation_vector", 1, [](Values x) { return vector_of_rotation(*x[0]); }},
          {"roll", 1, roll},
          {"pitch", 1, pitch},
          {"yaw", 1, yaw}};
}

}  // namespace filterbench::equations
