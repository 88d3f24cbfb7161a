// A plugin declares each parameter once. Validation, defaults and `filterbench list` follow from that.
//
//   {"particles", Type::integer, "1000", "Number of particles", at_least(2)}
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "filterbench/gaussians.hpp"

namespace filterbench {

enum class Type : std::uint8_t {
  flag,
  integer,
  number,
  numbers,
  text,
  texts,
  file,  ///< a text that is a path, from the scenario's folder
  matrix,
  mixture,          ///< a covariance matrix, {"mean", "covariance"} or {"weights", "means", "covariances"}
  formulas,         ///< numbers or texts for the plugin to evaluate: one, a list or an object of them
  named_formulas,   ///< an object of them
  formula_mixture,  ///< a mixture whose entries may be formulas
  object,           ///< of texts, numbers, lists and more objects, which `Arguments::formula` reads
  gain,             ///< another plugin, which the host builds
  measure,
  filter,
  filters,  ///< a list of them
  controller,
  system,
};

/// The values allowed for a number, or for each number of a list; or the words allowed for a text.
struct Range {
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  bool excludes_least = false;
  std::vector<std::string> choices{};
};

inline Range at_least(double least) { return {.least = least}; }
inline Range between(double least, double most) { return {.least = least, .most = most}; }
inline Range positive() { return {.least = 0, .excludes_least = true}; }
inline Range one_of(std::vector<std::string> choices) { return {.choices = std::move(choices)}; }

/// In place of a default: the scenario must give the parameter, or may leave it without a value.
inline constexpr const char* required = "";
inline constexpr const char* optional = "null";

struct Parameter {
  std::string name;
  Type type;
  std::string preset;  ///< the default, as JSON
  std::string help;
  Range range{};
  /// Of a system that takes the names of its "states", "channels" or "controls": for which of these three it
  /// has an entry each. A filter's model then inherits the entries by name.
  std::string per{};
};

struct Declaration {
  std::string name, summary;
  std::string citation{};
  std::vector<Parameter> parameters{};
  std::string version = "1";
};

/// A number or a text as the scenario wrote it, or a list or an object of more.
struct Formula {
  enum Form : std::uint8_t { single, list, object };

  std::string text;
  std::string place{};  ///< such as "Q/0/1", for `Arguments::check`
  std::string name{};   ///< its key, if it has one
  Form form = single;
  std::vector<Formula> parts{};
};

/// One Gaussian of a mixture, as it was written.
struct FormulaTerm {
  Formula weight, mean, covariance;
  bool is_diagonal = false;  ///< `covariance` holds the variances, not the rows of a matrix
};

class Controller;
class Filter;
class Gain;
class Measure;
class Problem;
class System;

/// What a plugin is built from: its parameters, already checked against their declarations, and its setting.
/// Valid only during the constructor; the system lasts as long as the plugin.
class Arguments {
 public:
  virtual ~Arguments() = default;

  [[nodiscard]] virtual bool has(const std::string& name) const = 0;
  [[nodiscard]] virtual bool flag(const std::string& name) const = 0;
  [[nodiscard]] virtual double number(const std::string& name) const = 0;
  [[nodiscard]] int integer(const std::string& name) const { return static_cast<int>(number(name)); }
  [[nodiscard]] std::optional<double> given(const std::string& name) const {
    return has(name) ? std::optional(number(name)) : std::nullopt;
  }
  [[nodiscard]] virtual std::vector<double> numbers(const std::string& name) const = 0;
  [[nodiscard]] virtual std::string text(const std::string& name) const = 0;
  [[nodiscard]] virtual std::vector<std::string> texts(const std::string& name) const = 0;
  [[nodiscard]] virtual Matrix matrix(const std::string& name) const = 0;
  /// It has `size` coordinates if it leaves their number open, as {"diagonal": 1} does.
  [[nodiscard]] virtual Gaussians mixture(const std::string& name, int size = 1) const = 0;
  /// An empty list if the parameter is left out.
  [[nodiscard]] virtual Formula formula(const std::string& name) const = 0;
  /// Every number and text within it, in order.
  [[nodiscard]] virtual std::vector<Formula> formulas(const std::string& name) const = 0;
  /// Throws unless the parameter has the form of a mixture.
  [[nodiscard]] virtual std::vector<FormulaTerm> formula_mixture(const std::string& name) const = 0;
  /// The `values` of those terms with their rounding repaired. Throws unless they make a valid mixture.
  [[nodiscard]] virtual Gaussians checked_mixture(const std::string& name, Gaussians values) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Gain> gain(const std::string& name) const = 0;
  /// A measure that takes `states`, and that the scenario has given none, gets these.
  [[nodiscard]] virtual std::unique_ptr<Measure> measure(
      const std::string& name, const std::vector<std::string>& states = {}) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Filter> filter(const std::string& name) const = 0;
  [[nodiscard]] virtual std::vector<std::unique_ptr<Filter>> filters(const std::string& name) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Controller> controller(const std::string& name) const = 0;

  /// A row for each of these columns of the CSV file that the text parameter `name` gives. None has a gap.
  /// `name` may go on to a part of the parameter. If no columns are named the rows are all that the file has,
  /// and each starts with its heading as a number, or with NaN.
  [[nodiscard]] virtual Matrix table(const std::string& name,
                                     const std::vector<std::string>& columns) const = 0;

  /// False for systems themselves and throughout a gain study.
  [[nodiscard]] virtual bool has_system() const = 0;
  [[nodiscard]] virtual const System& system() const = 0;
  /// Null outside a gain study.
  [[nodiscard]] virtual const Problem* problem() const = 0;
  /// The number of states, or the dimension of the gain problem.
  [[nodiscard]] virtual int dimension() const = 0;
  /// The states that have a truth: all in a simulation, those with a column in recorded data.
  [[nodiscard]] virtual std::vector<int> states_with_truth() const = 0;

  /// Unless `holds`, records a fault of the named parameter, or of the whole plugin if `name` is empty.
  /// A name may go on to a part of the parameter, as in "Q/0/1".
  virtual void check(bool holds, const std::string& name, const std::string& problem) const = 0;
  /// Throws if any check has failed. Call it before relying on what was checked.
  virtual void stop_at_faults() const = 0;

  void require(bool holds, const std::string& name, const std::string& problem) const {
    check(holds, name, problem);
    stop_at_faults();
  }
};

}  // namespace filterbench
