// The names that a typed system declares, and its parameters read as formulas in them.
#pragma once

#include "coordinates.hpp"
#include "evaluator.hpp"
#include "program.hpp"
#include "quotation.hpp"

namespace filterbench::equations {

/// How a parameter gives an entry for each coordinate.
struct Entrywise {
  enum Rotations : std::uint8_t {
    refused,   ///< a rotation state takes three numbers, as its variances or its angular velocity are
    accepted,  ///< it takes a rotation, or the three numbers of its rotation vector
    required,
  };

  Sources allowed;  ///< what the formulas may read
  Rotations rotations = refused;
  std::optional<double> otherwise{};  ///< for the coordinates that an object leaves out, if it may
};

/// Records every mistake as a fault of the place that holds it.
class FormulaReader {
 public:
  explicit FormulaReader(const Arguments& given);

  /// An entry for each coordinate, from a list, an object or one formula for all. A mistake stands as 1.
  Expressions read(const std::string& parameter, const Coordinates& coordinates, const Entrywise& how);
  /// The same for a part of a parameter.
  Expressions read(const Formula& part, const Coordinates& coordinates, const Entrywise& how);
  /// The same for a parameter whose keys declare its coordinates.
  Expressions read_declared(const std::string& parameter, const Coordinates& coordinates, Sources allowed);
  /// The formula behind each entry of a parameter, or of the part at this place, that has been read.
  [[nodiscard]] const Quotations& texts(const std::string& parameter) const { return texts_.at(parameter); }

  /// Of a formula, or of a list of them as a vector. Nothing after a mistake.
  std::optional<Value> value(const Formula& formula, Sources allowed);
  /// The value of a formula that must be a number. A mistake stands as 1.
  Expression number(const Formula& formula, Sources allowed);
  /// At the system's usual interval. NaN for those that depend on more.
  std::vector<double> usual_values(const Expressions& entries);

  /// Calls `use` with the evaluator of a single formula, and says whether that went without a mistake.
  bool evaluate(const Formula& formula, Sources allowed, const std::string& variable,
                const std::function<void(Evaluator&)>& use);
  /// Records a fault if the system has declared this name.
  [[nodiscard]] bool check_free(const std::string& name, const std::string& place) const;

  const Arguments& arguments;
  Graph graph;
  Coordinates states{"state"}, controls{"control"}, known{"known input"}, noises{"noise"},
      channels{"channel"};

 private:
  void claim(const std::string& name, const std::string& place);
  void define(const std::string& parameter, Sources allowed);
  Group group_of(const std::string& text, const std::string& place);
  void add(Coordinates& coordinates, Group group, const std::string& place) const;
  void declare_inputs(const Coordinates& coordinates, Source source);
  void mark_rotations();
  void declare_channels();
  void infer_channels();

  Scope scope_;
  std::map<std::string, std::string> declared_at_;
  std::map<std::string, Quotations> texts_;
};

}  // namespace filterbench::equations
