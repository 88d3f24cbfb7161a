// What a belief says of some of the states alone, in the belief's own form.
#pragma once

#include <vector>

#include "filterbench/belief.hpp"

namespace filterbench {

class Marginal {
 public:
  /// `states` ascend, and `periods` are those of every state.
  Marginal(std::vector<int> states, Periods periods);

  [[nodiscard]] const std::vector<int>& states() const { return states_; }
  [[nodiscard]] Periods periods() const { return periods_; }
  /// Whether it leaves nothing out, so that `of` returns its argument.
  [[nodiscard]] bool is_whole() const { return is_whole_; }

  /// Both results last until the next call.
  Belief of(const Belief& belief);
  ConstBlock of(ConstBlock states);

  /// The latest mixture and states, with adjoints attached.
  void track(Mixture& mixture, ConstBlock& states);
  /// Adds those adjoints to the ones of the originals.
  void pull_back(const Mixture& mixture, const Mixture& marginal, ConstBlock states, ConstBlock chosen) const;

 private:
  template <Pass pass>
  void select_rows(ConstBlock from, Block to) const;
  template <Pass pass>
  void of_mixture(const Mixture& from, const Mixture& to) const;
  [[nodiscard]] Points of_grid(Points grid, Buffer& storage) const;

  std::vector<int> states_;
  std::vector<Period> periods_;
  bool is_whole_;
  Buffer mixture_, rows_;
  std::vector<Buffer> clouds_;
  std::vector<Points> points_;
};

}  // namespace filterbench
