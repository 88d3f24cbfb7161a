// From the text of a formula to its syntax. It needs nothing of the host.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace filterbench::equations {

inline constexpr std::size_t longest_formula = 10000;
inline constexpr int deepest_formula = 100;

struct Mistake {
  std::size_t position;  ///< of the character, from 0
  std::string problem;

  /// The problem, and below it the text with a mark under the character.
  [[nodiscard]] std::string shown_in(std::string_view text) const;
};

struct Phrase {
  enum Kind : std::uint8_t {
    number,
    name,
    call,       ///< of a function or an operator
    list,       ///< [a, b]
    subscript,  ///< x[i], or with more operands x[start:stop:step]
    omitted,    ///< one of those three
  };

  Kind kind;
  std::size_t position;
  std::string word{};
  std::vector<int> operands{};
  double value = 0;
};

/// Operands come before the phrases that use them, so the last phrase is the whole formula.
using Syntax = std::vector<Phrase>;

/// Throws a `Mistake`.
Syntax parse(std::string_view text);

/// Whether a formula could use this as a name.
bool is_name(std::string_view text);

}  // namespace filterbench::equations
