// From the syntax of a formula to its value, as nodes of a graph.
#pragma once

#include <map>

#include "functions.hpp"
#include "parser.hpp"

namespace filterbench::equations {

/// The names that formulas may use, beside those of `functions()`.
struct Scope {
  std::map<std::string, Value, std::less<>> symbols;
  std::vector<Function> tables{};
};

/// Its methods throw a `Mistake`, also for a symbol that reads any source but those `allowed`.
class Evaluator {
 public:
  /// `variable` is one more name, such as the i of x[i], whose value comes with each evaluation.
  Evaluator(std::string_view text, const Scope& scope, Graph& graph, Sources allowed,
            std::string variable = "");

  /// Only what depends on the variable is worked out again. The result lasts until the next call.
  const Value& evaluate(const Value& variable = {});

 private:
  [[nodiscard]] const Value& look_up(const Phrase& name) const;
  [[nodiscard]] const Function& function_for(const Phrase& call) const;
  [[nodiscard]] Value result_of(const Phrase& phrase) const;
  [[nodiscard]] Value entry_of(const Value& vector, int index) const;
  [[nodiscard]] Value slice_of(const Value& vector, const Phrase& subscript) const;
  [[nodiscard]] int whole_number(int phrase) const;

  Syntax syntax_;
  const Scope& scope_;
  Graph& graph_;
  Sources allowed_;
  std::string variable_;
  // For each phrase:
  std::vector<bool> varies_;
  std::vector<const Value*> values_;  ///< a symbol's own, or one of `results_`
  std::vector<Value> results_;
};

}  // namespace filterbench::equations
