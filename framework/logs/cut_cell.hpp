// A file that stops without a line break is usually whole, but a logger may have stopped in mid-number. Only
// the way in which the cells above were written can tell.
#pragma once

#include <cstdint>
#include <string_view>

namespace filterbench::host {

enum class Cut : std::uint8_t { no_sign, possible, evident };

/// What the cells of a column have in common.
class CellShapes {
 public:
  void add(std::string_view cell);
  [[nodiscard]] Cut judge(std::string_view last) const;

 private:
  int filled_ = 0;
  std::size_t shortest_ = std::string_view::npos, fewest_decimals_ = std::string_view::npos;
  bool pads_with_zeros_ = false, ends_with_marks_ = false;
};

}  // namespace filterbench::host
