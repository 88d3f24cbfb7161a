// What a figure shows, apart from how it is drawn.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "filterbench/algebra/maths.hpp"

namespace filterbench::host {

/// As many as can be told apart by colour, dashes and marks.
inline constexpr int most_series = 7;

struct Mark {
  double x, y;        ///< a NaN breaks a line
  double spread = 0;  ///< half the height of its band or bar
};

struct Series {
  enum Style : std::uint8_t { line, band, joined_bars, bars, sideways_bars, dots };
  static constexpr int neutral = -1;  ///< black, for the truth or a reference

  std::string title;  ///< left out of the key if empty
  Style style;
  int colour;
  std::vector<Mark> marks{};
};

struct Axis {
  std::string label;
  bool logarithmic = false;  ///< a wish, granted if the values are positive and far apart
};

struct Figure {
  std::string section, name, caption;
  Axis x, y;
  std::vector<Series> series{};
  enum Shape : std::uint8_t { free, square, polar } shape = free;  ///< in a polar one, x is the angle
  std::vector<std::string> rows{};  ///< names for y = 0, -1, ... in place of numbers

  std::string svg{}, pdf{};
};

/// Has gnuplot fill in each figure's SVG and PDF, and drops those with nothing to show. Returns why it could
/// not, if so.
std::string draw(std::vector<Figure>& figures);

}  // namespace filterbench::host
