#include "cut_cell.hpp"

#include <algorithm>

#include "csv_records.hpp"

namespace filterbench::host {
namespace {

/// The characters after the decimal mark, with any exponent.
std::size_t decimals_of(std::string_view cell) {
  const std::size_t mark = cell.find_last_of(".,");
  return mark == std::string_view::npos ? 0 : cell.size() - mark - 1;
}

bool ends_with_mark(std::string_view cell) { return cell.ends_with('.') || cell.ends_with(','); }
bool ends_with_digit(std::string_view cell) {
  return !cell.empty() && cell.back() >= '0' && cell.back() <= '9';
}

}  // namespace

void CellShapes::add(std::string_view cell) {
  shortest_ = std::min(shortest_, cell.size());
  if (!ends_with_digit(cell) && is_gap(cell)) return;
  const std::size_t decimals = decimals_of(cell);
  ++filled_;
  fewest_decimals_ = std::min(fewest_decimals_, decimals);
  pads_with_zeros_ = pads_with_zeros_ || (decimals > 1 && cell.ends_with('0'));
  ends_with_marks_ = ends_with_marks_ || ends_with_mark(cell);
}

Cut CellShapes::judge(std::string_view last) const {
  if (filled_ == 0) return Cut::no_sign;
  if (is_gap(last)) return last.empty() && shortest_ > 0 ? Cut::possible : Cut::no_sign;
  if (ends_with_mark(last) && !ends_with_marks_) return Cut::evident;
  const std::size_t missing = fewest_decimals_ - std::min(fewest_decimals_, decimals_of(last));
  // A writer that drops trailing zeros is one decimal short in a tenth of its numbers, and one that keeps
  // every digit varies by a few.
  const std::size_t telling = pads_with_zeros_ ? 1 : std::max<std::size_t>(2, fewest_decimals_ / 2);
  if (filled_ >= 3 && missing >= telling) return Cut::evident;
  return missing > 0 || (fewest_decimals_ == 0 && last.size() < shortest_) ? Cut::possible : Cut::no_sign;
}

}  // namespace filterbench::host
