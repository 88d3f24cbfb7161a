#include "substeps.hpp"

#include "filterbench/runge_kutta.hpp"

namespace filterbench::equations {
namespace {

Step part_of(Step step, int index, int count) {
  step.dt /= count;
  step.time += index * step.dt;
  return step;
}

/// The chain rule: the product of two n x n matrices in each column.
template <Pass pass>
void compose(int n, ConstBlock outer, ConstBlock inner, Block out) {
  sweep<pass>(out.columns, [&](auto at) {
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) {
        auto total = at.load(outer, i * n) * at.load(inner, j);
        for (int k = 1; k < n; ++k) total += at.load(outer, i * n + k) * at.load(inner, k * n + j);
        at.store(out, i * n + j, total);
      }
    }
  });
}

/// What one substep leaves: the state, its own Jacobian, and that of all substeps so far.
struct Stride {
  Block x, own, so_far;

  static Stride in(Block block, int n, int entries) {
    return {block.row_range(0, n), block.row_range(n, entries), block.row_range(n + entries, entries)};
  }

  /// The first substep has nothing before it.
  void take(const Map& substep, const Step& step, ConstBlock from, ConstBlock earlier) const {
    substep.evaluate(step, from, x, earlier.empty() ? so_far : own);
    if (!earlier.empty()) compose<forward>(x.rows, own, earlier, so_far);
  }

  void pull_back(const Map& substep, const Step& step, ConstBlock from, ConstBlock earlier) const {
    if (!earlier.empty()) compose<backward>(x.rows, own, earlier, so_far);
    substep.pull_back(step, from, x, earlier.empty() ? so_far : own);
  }
};

}  // namespace

void Substeps::evaluate(const Step& step, ConstBlock x, Block value, Block jacobian) const {
  thread_local std::array<Buffer, 2> storage;
  const int count = substeps_in(step.dt, longest_), n = x.rows;
  ConstBlock earlier;
  for (int s = 0; s < count; ++s) {
    Stride stride = Stride::in(storage[s % 2].shape(n + 2 * jacobian.rows, x.columns), n, jacobian.rows);
    if (s + 1 == count) stride = {value, stride.own, jacobian};
    stride.take(*substep_, part_of(step, s, count), x, earlier);
    x = stride.x, earlier = stride.so_far;
  }
}

void Substeps::pull_back(const Step& step, ConstBlock x, Block value, Block jacobian) const {
  thread_local std::vector<Buffer> storage;
  thread_local std::vector<Stride> strides;
  const int count = substeps_in(step.dt, longest_), n = x.rows;
  storage.resize(count);
  strides.resize(count);
  const auto from = [&](int s) -> ConstBlock { return s == 0 ? x : strides[s - 1].x; };
  const auto earlier = [&](int s) { return s == 0 ? Block() : strides[s - 1].so_far; };
  for (int s = 0; s < count; ++s) {
    storage[s].shape(n + 2 * jacobian.rows, x.columns);
    strides[s] = Stride::in(storage[s].tracked(), n, jacobian.rows);
    strides[s].take(*substep_, part_of(step, s, count), from(s), earlier(s));
  }
  strides.back() = {value, strides.back().own, jacobian};
  for (int s = count - 1; s >= 0; --s)
    strides[s].pull_back(*substep_, part_of(step, s, count), from(s), earlier(s));
}

}  // namespace filterbench::equations
