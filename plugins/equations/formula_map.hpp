// f or h from typed formulas.
#pragma once

#include <mutex>

#include "program.hpp"
#include "quotation.hpp"

namespace filterbench::equations {

/// Derivatives are compiled when they are first asked for, since many filters need none.
class FormulaMap final : public Map {
 public:
  /// `texts` are the outputs as they were typed.
  FormulaMap(const Graph& graph, const Expressions& outputs, Quotations texts, int states, int controls);

  void evaluate(const Step& step, ConstBlock x, Block value, Block jacobian) const override;
  void pull_back(const Step& step, ConstBlock x, Block value, Block jacobian) const override;
  [[nodiscard]] std::string formula(int output) const override;

 private:
  enum Purpose : std::uint8_t { values, jacobians, value_adjoints, all_adjoints, purposes };

  [[nodiscard]] const Program& program(Purpose purpose) const;
  [[nodiscard]] Program compile(Purpose purpose) const;
  [[nodiscard]] Inputs inputs(const Step& step, ConstBlock x) const;

  Graph graph_;
  std::vector<int> outputs_;
  Quotations texts_;
  int states_, controls_;
  Sources reads_ = 0;
  mutable std::array<std::once_flag, purposes> compiled_;
  mutable std::array<Program, purposes> programs_;
};

inline constexpr std::size_t largest_jacobian = 1000000;

/// Row i * states + j is the slope of output i along state j. Throws past `largest_jacobian` entries.
Expressions jacobian_of(Graph& graph, const Expressions& outputs, int states);

}  // namespace filterbench::equations
