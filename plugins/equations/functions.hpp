// The functions and operators that a formula may call.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "value.hpp"

namespace filterbench::equations {

using Values = std::span<const Value* const>;

struct Function {
  std::string name;
  std::size_t arguments;
  /// Throws `std::invalid_argument`, with a sentence that lacks only the function's name as its subject.
  std::function<Value(Values x)> build;
};

/// Several may share a name, with different numbers of arguments.
std::span<const Function> functions();

/// A function of numbers that applies to each entry of vectors.
Function elementwise(std::string name, std::size_t arguments,
                     std::function<Expression(std::span<const Expression>)> rule);

/// The vector of these numbers and of the entries of these vectors. Throws as a function does.
Value joined(Values parts);

}  // namespace filterbench::equations
