// The functions that a formula may call.
#pragma once

#include <span>
#include <string_view>

#include "graph.hpp"

namespace filterbench::equations {

using Values = std::span<const Expression>;

struct Function {
  std::string_view name;
  std::size_t arguments;
  Expression (*build)(Values x);
};

std::span<const Function> functions();

}  // namespace filterbench::equations
