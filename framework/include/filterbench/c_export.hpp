// Lets `filterbench export` write a model's `features` and `frame` in C, by running them on `CValue`s:
//
//   class Mine : public Model<Mine>, public Exportable<Mine> { ... };
//
// They may read `at.x`, `at.u` and `at.known(i)`, but not `at.step`, and must hold numbers as `T` or `auto`.
#pragma once

#include <charconv>
#include <map>

#include "filterbench/model.hpp"

namespace filterbench {

/// The shortest that reads back as the same double.
inline std::string c_literal(double value) {
  if (!std::isfinite(value)) return std::isnan(value) ? "NAN" : value > 0 ? "INFINITY" : "-INFINITY";
  std::array<char, 32> digits{};
  const std::string text(digits.data(),
                         std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

/// An expression in C that reads like a number.
class CValue {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): constants mix with expressions
  CValue(double constant = 0) : CValue(c_literal(constant), {}) {}
  /// Each # in `pattern` stands for the next operand.
  CValue(std::string pattern, std::vector<CValue> operands)
      : node_(std::make_shared<Node>(Node{std::move(pattern), std::move(operands)})) {}

  static std::vector<CValue> array(const std::string& name, int size) {
    std::vector<CValue> entries;
    for (int i = 0; i < size; ++i) entries.push_back({name + "[" + std::to_string(i) + "]", {}});
    return entries;
  }

  /// Statements that fill an array. Each operation is computed once.
  static std::vector<std::string> assign(const std::string& name, const std::vector<CValue>& values) {
    std::vector<std::string> lines;
    std::map<const Node*, std::string> variables;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::string value = values[i].define(variables, lines);
      lines.push_back((name + "[" + std::to_string(i) + "] = ").append(value).append(";"));
    }
    return lines;
  }

  friend CValue operator+(const CValue& a, const CValue& b) { return {"# + #", {a, b}}; }
  friend CValue operator-(const CValue& a, const CValue& b) { return {"# - #", {a, b}}; }
  friend CValue operator*(const CValue& a, const CValue& b) { return {"# * #", {a, b}}; }
  friend CValue operator/(const CValue& a, const CValue& b) { return {"# / #", {a, b}}; }
  friend CValue operator-(const CValue& a) { return -1.0 * a; }
  friend CValue& operator+=(CValue& a, const CValue& b) { return a = a + b; }
  friend CValue& operator-=(CValue& a, const CValue& b) { return a = a - b; }
  friend CValue& operator*=(CValue& a, const CValue& b) { return a = a * b; }

  friend CValue operator<(const CValue& a, const CValue& b) { return {"# < #", {a, b}}; }
  friend CValue operator<=(const CValue& a, const CValue& b) { return {"# <= #", {a, b}}; }
  friend CValue operator>(const CValue& a, const CValue& b) { return b < a; }
  friend CValue operator>=(const CValue& a, const CValue& b) { return b <= a; }
  friend CValue select(const CValue& holds, const CValue& yes, const CValue& no) {
    return {"# != 0 ? # : #", {holds, yes, no}};
  }

  friend CValue plain(const CValue& x) { return x; }
  friend CValue abs(const CValue& x) { return {"fabs(#)", {x}}; }
  friend CValue nearest_integer(const CValue& x) { return {"rint(#)", {x}}; }
  friend CValue sqrt(const CValue& x) { return {"sqrt(#)", {x}}; }
  friend CValue inverse_sqrt(const CValue& x) { return {"1.0 / sqrt(#)", {x}}; }
  friend CValue exp(const CValue& x) { return {"exp(#)", {x}}; }
  friend CValue log(const CValue& x) { return {"log(#)", {x}}; }
  friend CValue tanh(const CValue& x) { return {"tanh(#)", {x}}; }
  friend CValue sin(const CValue& x) { return {"sin(#)", {x}}; }
  friend CValue cos(const CValue& x) { return {"cos(#)", {x}}; }
  friend CValue atan2(const CValue& y, const CValue& x) { return {"atan2(#, #)", {y, x}}; }

 private:
  struct Node {
    std::string pattern;
    std::vector<CValue> operands;
  };

  std::string define(std::map<const Node*, std::string>& variables, std::vector<std::string>& lines) const {
    if (node_->operands.empty()) return node_->pattern;
    if (const auto known = variables.find(node_.get()); known != variables.end()) return known->second;
    std::string text = node_->pattern;
    for (const CValue& operand : node_->operands)
      text.replace(text.find('#'), 1, operand.define(variables, lines));
    std::string variable = std::string("v").append(std::to_string(variables.size()));
    lines.push_back("const double " + variable + " = " + text + ";");
    return variables[node_.get()] = std::move(variable);
  }

  std::shared_ptr<const Node> node_;
};

inline SinCos<CValue> sincos(const CValue& x) { return {sin(x), cos(x)}; }

template <>
struct Point<CValue> {
  std::span<const CValue> x, u;

  [[nodiscard]] CValue known(int index) const { return {"known[" + std::to_string(index) + "]", {}}; }
};

/// Statements that read the arrays `moments` and `known`.
class FeaturesInC {
 public:
  virtual ~FeaturesInC() = default;
  /// They fill the array `features`.
  [[nodiscard]] virtual std::vector<std::string> features_in_c() const = 0;
  /// They fill `controls` from `chosen`.
  [[nodiscard]] virtual std::vector<std::string> frame_in_c() const = 0;
};

template <class Derived>
class Exportable : public FeaturesInC {
 public:
  [[nodiscard]] std::vector<std::string> features_in_c() const final {
    std::vector<CValue> features(model().description().features.size());
    model().features(Point<CValue>{moments(), {}}, std::span(features));
    return CValue::assign("features", features);
  }

  [[nodiscard]] std::vector<std::string> frame_in_c() const final {
    const auto chosen = CValue::array("chosen", model().description().controls.size());
    std::vector<CValue> controls = chosen;
    if constexpr (requires { &Derived::template frame<Pack>; })
      model().frame(Point<CValue>{moments(), chosen}, std::span(controls));
    return CValue::assign("controls", controls);
  }

 private:
  [[nodiscard]] const Derived& model() const { return static_cast<const Derived&>(*this); }
  [[nodiscard]] std::vector<CValue> moments() const {
    const int n = model().description().states.size();
    return CValue::array("moments", n + triangle(n));
  }
};

}  // namespace filterbench
