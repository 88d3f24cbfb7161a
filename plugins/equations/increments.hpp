// Steps of dx = G(x) dW, the noise of a diffusion without its drift, of weak order 2.
//
// Wiener processes that do not affect each other's columns of G form a group, and step at once. The groups
// take turns in a symmetric order, which keeps the order without Levy areas (Ninomiya and Victoir 2008).
#pragma once

#include "sde.hpp"

namespace filterbench::equations {

class Increments {
 public:
  /// Its map gives the states. It reads a block of `rows` rows that starts with those of `Sde::rates`, then a
  /// row with the root of the step's length, then `normals` rows of standard normal numbers.
  struct Group {
    std::unique_ptr<const Map> map;
    int normals;
  };

  /// A group's part of a step.
  struct Turn {
    const Group* group;
    double share;
  };

  Increments(Sde& sde, int rows);

  [[nodiscard]] const std::vector<Turn>& turns() const { return turns_; }
  [[nodiscard]] int most_normals() const {
    return std::ranges::max_element(groups_, {}, &Group::normals)->normals;
  }

 private:
  std::vector<Group> groups_;
  std::vector<Turn> turns_;
};

}  // namespace filterbench::equations
