// The names that a typed system declares, and its parameters read as formulas in them.
#pragma once

#include "filterbench/parameters.hpp"
#include "parser.hpp"
#include "program.hpp"

namespace filterbench::equations {

/// A mixture as it was typed.
struct TypedMixture {
  Gaussians usual;      ///< at the system's usual interval
  Expressions entries;  ///< each term's weight, mean and covariance
};

/// Records every mistake as a fault of the place that holds it.
class Worksheet {
 public:
  explicit Worksheet(const Arguments& arguments);

  /// A text parameter's names; none if it is left out.
  [[nodiscard]] std::vector<std::string> names(const std::string& parameter) const;

  [[nodiscard]] std::vector<Formula> texts(const std::string& parameter) const {
    return arguments_.formulas(parameter);
  }

  /// A parameter's formulas, which may read only the sources `allowed`. A mistake stands as 1.
  Expressions read(const std::string& parameter, Sources allowed);
  /// The same, for a parameter that needs a formula for each of `count` `things`.
  Expressions read(const std::string& parameter, Sources allowed, int count, const std::string& things);
  std::vector<double> numbers(const std::string& parameter);

  /// A mixture of `size` coordinates.
  TypedMixture mixture(const std::string& parameter, Sources allowed, int size);

  Graph graph;

 private:
  Expression read(const Formula& formula, Sources allowed);
  double number(const Formula& formula, Sources allowed);
  void declare(const std::string& name, const std::string& place, Expression value);
  void declare_inputs(const std::string& parameter, Source source);
  void define(const std::string& parameter, Sources allowed);

  const Arguments& arguments_;
  Symbols symbols_;
  std::map<std::string, std::string> declared_at_;
};

}  // namespace filterbench::equations
