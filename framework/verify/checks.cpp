#include "checks.hpp"

#include <cstring>
#include <future>

namespace filterbench::host {
namespace {

void for_each_picked(auto block, int first, int stride, auto visit) {
  for (int column = first; column < block.columns; column += stride > 0 ? stride : block.columns) {
    for (int row = 0; row < block.rows; ++row) visit(row, column);
  }
}

double seed_at(int row, int column) { return std::sin(1.0 + 1.7 * row + 0.3 * column); }

}  // namespace

Numbers numbers_of(ConstBlock block, int first, int stride) {
  Numbers numbers;
  for_each_picked(block, first, stride, [&](int row, int column) { numbers.push_back(block(row, column)); });
  return numbers;
}

bool same_bits(const Numbers& a, const Numbers& b) {
  return std::ranges::equal(a, b,
                            [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); });
}

bool are_finite(const Numbers& numbers) {
  return std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); });
}

void demand_thread_safety(const std::function<Numbers()>& work) {
  const Numbers alone = work();
  auto other = std::async(std::launch::async, work);
  const Numbers own = work();
  demand(same_bits(other.get(), alone) && same_bits(own, alone),
         "two threads at once give other results than one");
}

void demand_gradient(const std::string& name, Block input, int stride, const std::function<double()>& cost) {
  const double centre = cost();
  for_each_picked(input, 0, stride, [&](int row, int column) {
    double& entry = input(row, column);
    const double original = entry, step = 1e-6 * std::max(abs(original), 0.1);
    if (!std::isfinite(original)) return;
    entry = original + step;
    const double ahead = (cost() - centre) / step;
    entry = original - step;
    const double behind = (centre - cost()) / step;
    entry = original;
    const double slope = (ahead + behind) / 2, claimed = input.adjoints()(row, column);
    // At a kink, any slope between the two sides is right.
    const double allowed = 1e-4 * abs(slope) + abs(ahead - behind) + 1e-12 * (1 + abs(centre)) / step;
    demand(abs(claimed - slope) <= allowed,
           "the derivative by row {} of {} is {:.6g}, but a finite difference gives {:.6g}", row, name,
           claimed, slope);
  });
}

void seed_adjoints(Block output, int stride) {
  for_each_picked(output, 0, stride, [&](int row, int column) {
    output.adjoints()(row, column) = std::isfinite(output(row, column)) ? seed_at(row, column) : 0;
  });
}

double weighted_sum(ConstBlock output, int stride) {
  double sum = 0;
  for_each_picked(output, 0, stride, [&](int row, int column) {
    if (!std::isinf(output(row, column))) sum += seed_at(row, column) * output(row, column);
  });
  return sum;
}

}  // namespace filterbench::host
