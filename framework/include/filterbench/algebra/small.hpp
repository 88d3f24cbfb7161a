// Small vectors and covariances, generic in the scalar, so that one formula serves a pack of points.
//
// A covariance is kept as the factors of P = L D L', with L unit lower triangular: a packed lower triangle
// that holds D on its diagonal and L below. It cannot lose definiteness, and in one dimension it is the
// variance itself.
#pragma once

#include <array>
#include <memory_resource>
#include <vector>

#include "filterbench/algebra/sweep.hpp"

namespace filterbench {

constexpr int triangle(int n) { return n * (n + 1) / 2; }

/// The place of entry (i, j), j <= i, in a packed lower triangle.
constexpr int lower(int i, int j) { return triangle(i) + j; }

/// Which entries of a covariance a block holds: a row for each variance, or the packed lower triangle.
enum class Entries : bool { variances, all };

constexpr int count_of(Entries entries, int n) { return entries == Entries::all ? triangle(n) : n; }

/// Calls `visit(row, i, j)`.
void for_each_entry(int dimension, Entries entries, auto visit) {
  for (int i = 0; i < dimension; ++i) {
    if (entries == Entries::variances) visit(i, i, i);
    for (int j = 0; entries == Entries::all && j <= i; ++j) visit(lower(i, j), i, j);
  }
}

/// A size that is a compile-time constant where that pays, so that loops unroll and arrays stay in registers.
template <int N>
struct Size {
  static constexpr int fixed = N;
  int value = N;
  constexpr operator int() const { return N == dynamic ? value : N; }  // NOLINT(google-explicit-constructor)
};

template <int N>
constexpr auto triangle(Size<N> n) {
  return Size<N == dynamic ? dynamic : triangle(N)>{triangle(int{n})};
}

template <int N, int M>
constexpr auto product(Size<N> n, Size<M> m) {
  return Size<N == dynamic || M == dynamic ? dynamic : N * M>{n * m};
}

/// Calls `body(Size<n>)` for n up to `Largest`, and `body(Size<dynamic>)` beyond.
template <int Largest, class Body>
void with_size(int n, Body body) {
  if constexpr (Largest == 0) {
    body(Size<dynamic>{n});
  } else if (n == Largest) {
    body(Size<Largest>{});
  } else {
    with_size<Largest - 1>(n, body);
  }
}

/// A loop from `first` up to `end` that never passes `bound`. A fixed bound unrolls it at once, which a
/// tape of fixed size relies on.
template <int N>
void repeat(Size<N> /*bound*/, int first, int end, auto body) {
  if constexpr (N == dynamic) {
    for (int i = first; i < end; ++i) body(i);
  } else {
    [&]<int... I>(std::integer_sequence<int, I...>) {
      ((first <= I && I < end ? body(I) : void()), ...);
    }(std::make_integer_sequence<int, N>());
  }
}

void repeat(int bound, int first, int end, auto body) { repeat(Size<dynamic>{bound}, first, end, body); }

void repeat(auto count, auto body) { repeat(count, 0, count, body); }

/// Recycles the temporaries of dynamic size, so that kernels stop allocating after their first call.
inline std::pmr::memory_resource* scratch_memory() {
  thread_local std::pmr::unsynchronized_pool_resource pool({0, std::size_t{1} << 22U});
  return &pool;
}

/// An array of `size` numbers, not initialised.
template <class T, int N>
auto small(Size<N> size) {
  if constexpr (N == dynamic) {
    return std::pmr::vector<T>(size, scratch_memory());
  } else {
    std::array<T, N> values;
    return values;
  }
}

template <class T, int N>
auto zeros(Size<N> size) {
  auto values = small<T>(size);
  repeat(size, [&](int i) { values[i] = T(0.0); });
  return values;
}

template <class At, int N>
auto load_rows(At at, ConstBlock block, Size<N> rows) {
  auto values = small<NumberOf<At>>(rows);
  repeat(rows, [&](int i) { values[i] = at.load(block, i); });
  return values;
}

void store_rows(auto at, Block block, auto rows, const auto& values) {
  repeat(rows, [&](int i) { at.store(block, i, values[i]); });
}

inline double inverse_or_zero(double x) { return x <= 0 ? 0 : 1 / x; }

/// Turns a packed covariance into its factors, in place. Pivots that round-off made negative become 0.
void factorise(auto n, auto& matrix) {
  repeat(n, [&](int j) {
    auto& pivot = matrix[lower(j, j)];
    if (j > 0) pivot = 0.5 * (pivot + abs(pivot));
    if (j + 1 == n) return;
    const auto inverse = inverse_or_zero(pivot);
    repeat(n, 1, n - j, [&](int from_end) {
      const int i = n - from_end;
      const auto ratio = matrix[lower(i, j)] * inverse;
      repeat(n, j + 1, i + 1, [&](int k) { matrix[lower(i, k)] -= ratio * matrix[lower(k, j)]; });
      matrix[lower(i, j)] = ratio;
    });
  });
}

/// Turns factors into the packed covariance, in place.
void multiply_out(auto n, auto& matrix) {
  for (int j = n - 2; j >= 0; --j) {
    for (int i = j + 1; i < n; ++i) {
      const auto ratio = matrix[lower(i, j)];
      matrix[lower(i, j)] = ratio * matrix[lower(j, j)];
      for (int k = j + 1; k <= i; ++k) matrix[lower(i, k)] += ratio * matrix[lower(k, j)];
    }
  }
}

/// Replaces `x` by L^-1 x, whose entries are independent with variances D.
void decorrelate(auto n, const auto& factors, auto& x) {
  repeat(n, [&](int i) { repeat(n, 0, i, [&](int j) { x[i] -= factors[lower(i, j)] * x[j]; }); });
}

/// x' P^-1 x. Overwrites `x`.
auto mahalanobis(auto n, const auto& factors, auto& x) {
  decorrelate(n, factors, x);
  auto total = square(x[0]) / factors[0];
  for (int i = 1; i < n; ++i) total += square(x[i]) / factors[lower(i, i)];
  return total;
}

/// a' P a.
auto variance_along(auto n, const auto& factors, const auto& a) {
  std::remove_cvref_t<decltype(a[0])> total = 0.0;
  for (int j = 0; j < n; ++j) {
    auto slope = a[j];
    for (int i = j + 1; i < n; ++i) slope += a[i] * factors[lower(i, j)];
    total += square(slope) * factors[lower(j, j)];
  }
  return total;
}

/// log det(2 pi P).
auto log_volume(auto n, const auto& factors) {
  auto total = log(factors[0]) + n * log_two_pi;
  for (int i = 1; i < n; ++i) total += log(factors[lower(i, i)]);
  return total;
}

}  // namespace filterbench
