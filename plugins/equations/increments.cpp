#include "increments.hpp"

#include <ranges>

namespace filterbench::equations {
namespace {

constexpr int most_groups = 400;

struct CommutingColumns {
  std::vector<bool> moved, read;  ///< by state
  std::vector<SparseVector> columns{};
};

std::vector<CommutingColumns> group_columns(const Sde& sde) {
  std::vector<CommutingColumns> groups;
  const std::vector<bool> none(sde.states() + 1);  // and the time
  for (const SparseVector& column : sde.intensity.root()) {
    const auto entries = column | std::views::values;
    const std::vector<int> read = states_read_by(sde.graph, {entries.begin(), entries.end()});
    auto group = std::ranges::find_if(groups, [&](const CommutingColumns& others) {
      return std::ranges::none_of(read, [&](int state) { return others.moved[state]; }) &&
             std::ranges::none_of(column, [&](const auto& entry) { return others.read[entry.first]; });
    });
    if (group == groups.end()) group = groups.insert(group, {none, none});
    if (std::ssize(groups) > most_groups)
      throw std::length_error("over " + std::to_string(most_groups) +
                              " noises depend on each other's states; write the system as a plugin");
    for (const int state : read) group->read[state] = true;
    for (const auto& entry : column) group->moved[entry.first] = true;
    group->columns.push_back(column);
  }
  return groups;
}

/// The states moved by a deviation. Those that it leaves alone keep their formulas.
Expressions plus(const Space& states, const Expressions& x, const Expressions& deviation) {
  Expressions moved = x;
  states.add(Size<dynamic>{states.size()}, moved, deviation);
  for (const int first : states.rotations) {
    const Expression is_still =
        binary(Op::equal, dot(three_of(deviation, first), three_of(deviation, first)), 0.0);
    for (int i = first; i < first + 3; ++i) moved[i] = select(is_still, x[i], moved[i]);
  }
  return moved;
}

/// Platen's explicit scheme (Kloeden and Platen 1992, section 15.1), which needs no derivative of G, and so
/// no care where G is a root. It is exact where G does not depend on the states that it moves.
Expressions platen_step(Sde& sde, const std::vector<SparseVector>& columns, int rows) {
  Graph& graph = sde.graph;
  const Expressions x = graph.inputs(Source::state, sde.states()), none(x.size(), graph.constant(0));
  const Expression root_length = graph.input(Source::state, rows);
  Expressions g;
  for (const auto& entry : columns | std::views::join) g.push_back(entry.second);
  const auto g_at_support = [&](double sign) {
    if ((read_by(g) & sources(Source::state)) == 0) return g;
    Expressions shift = none;
    for (const auto& [i, entry] : columns | std::views::join)
      shift[i] = shift[i] + sign * root_length * entry;
    return graph.substitute(g, x, plus(sde.space, x, shift));
  };
  const Expressions above = g_at_support(1), below = g_at_support(-1);

  Expressions change = none;
  for (int e = 0, row = rows + 1; const SparseVector& column : columns) {
    const Expression w = graph.input(Source::state, row++), increment = root_length * w;
    for (const auto& [i, entry] : column) {
      change[i] = change[i] + (above[e].id == entry.id
                                   ? entry * increment
                                   : 0.25 * ((above[e] + below[e] + 2.0 * entry) * increment +
                                             (above[e] - below[e]) * (w * increment - root_length)));
      ++e;
    }
  }
  return plus(sde.space, x, change);
}

}  // namespace

Increments::Increments(Sde& sde, int rows) {
  for (const CommutingColumns& group : group_columns(sde)) {
    const auto normals = static_cast<int>(group.columns.size());
    groups_.push_back({sde.map_of(platen_step(sde, group.columns, rows), rows + 1 + normals), normals});
  }
  const auto last = static_cast<int>(groups_.size()) - 1;
  for (int turn = -last; turn <= last; ++turn)
    turns_.push_back({&groups_[last - std::abs(turn)], turn == 0 ? 1 : 0.5});
}

}  // namespace filterbench::equations
