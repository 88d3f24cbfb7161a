// The states, channels, controls or known inputs of a typed system, as they were declared.
#pragma once

#include "filterbench/space.hpp"
#include "value.hpp"

namespace filterbench::equations {

/// The coordinates that one name stands for.
struct Group {
  std::string name;
  Value::Kind kind = Value::number;
  int size = 1;
  int first = 0;
};

struct Coordinates {
  std::string noun;  ///< for one of them, in messages
  std::vector<Group> groups{};

  [[nodiscard]] int size() const { return groups.empty() ? 0 : groups.back().first + groups.back().size; }

  void add(Group group) {
    group.first = size();
    groups.push_back(std::move(group));
  }

  [[nodiscard]] const Group& group_of(int row) const {
    return *std::prev(std::ranges::upper_bound(groups, row, {}, &Group::first));
  }

  [[nodiscard]] std::string name_of(int row) const {
    const Group& group = group_of(row);
    return group.kind == Value::number ? group.name
                                       : group.name + "[" + std::to_string(row - group.first) + "]";
  }

  [[nodiscard]] Space space() const {
    std::vector<std::string> names;
    for (int row = 0; row < size(); ++row) names.push_back(name_of(row));
    Space whole(std::move(names));
    for (const Group& group : groups) {
      if (group.kind == Value::rotation) whole.rotations.push_back(group.first);
    }
    return whole;
  }
};

/// "x[40]" as "x" and "40". Any other text is all `name`.
struct Subscripted {
  std::string name;
  std::optional<std::string> subscript{};

  explicit Subscripted(const std::string& text) : name(text) {
    const std::size_t bracket = text.find('[');
    if (bracket == std::string::npos || bracket != text.rfind('[') || text.find(']') != text.size() - 1)
      return;
    name = trimmed(text.substr(0, bracket));
    subscript = trimmed(text.substr(bracket + 1, text.size() - bracket - 2));
  }

 private:
  static std::string trimmed(const std::string& text) {
    const std::size_t first = text.find_first_not_of(' ');
    return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(' ') - first + 1);
  }
};

}  // namespace filterbench::equations
