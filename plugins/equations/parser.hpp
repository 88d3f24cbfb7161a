// From the text of a formula to a node of a graph. It needs nothing of the host.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <variant>

#include "graph.hpp"

namespace filterbench::equations {

inline constexpr std::size_t longest_formula = 10000;
inline constexpr int deepest_formula = 100;

using Symbols = std::map<std::string, Expression, std::less<>>;

struct Mistake {
  std::size_t position;  ///< of the character, from 0
  std::string problem;
  std::string unknown{};  ///< the name that is not among the symbols, if that is the problem

  /// The problem, and below it the text with a mark under the character.
  [[nodiscard]] std::string shown_in(std::string_view text) const;
};

/// A symbol that reads any source but those `allowed` is a mistake.
std::variant<Expression, Mistake> parse(std::string_view text, const Symbols& symbols, Graph& graph,
                                        Sources allowed = ~Sources{0});

/// Whether a formula could use this as a name.
bool is_name(std::string_view text);

}  // namespace filterbench::equations
