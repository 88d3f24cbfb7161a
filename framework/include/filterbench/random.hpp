// Counter-based random numbers (Threefry; Salmon et al. 2011). A draw is a function of its key, episode, step
// and place in the step, so results do not depend on threads, blocks or the instruction set's width.
//
//   random.normal(block);                  // column e gets the draws of the batch's episode e
//   Random own = random.of_episode(3);
//   own.normal(particles);                 // every column belongs to episode 3
#pragma once

#include <Random123/threefry.h>

#include <bit>
#include <cstdint>

#include "filterbench/algebra/sweep.hpp"

namespace filterbench {

class Random {
 public:
  explicit Random(std::uint64_t seed) : key_{{seed, 0}} {}

  /// The root of one of a study's streams.
  Random(std::uint64_t seed, std::uint64_t phase, std::uint64_t purpose)
      : Random(Random(seed).descendant(phase, of_episodes).descendant(purpose, of_episodes)) {}

  /// An unrelated stream for each `purpose`, which is also unrelated to that of any episode.
  [[nodiscard]] Random fork(std::uint64_t purpose) const { return descendant(purpose, of_forks); }

  /// The draws of one step for the batch that starts at `first_episode`.
  [[nodiscard]] Random at(std::uint64_t first_episode, int step) const {
    Random other = *this;
    other.first_column_ = first_episode;
    other.position_ = static_cast<std::uint64_t>(step) << 32U;
    return other;
  }

  /// A stream whose columns all belong to one episode of the batch.
  [[nodiscard]] Random of_episode(int episode) const {
    Random other = descendant(first_column_ + episode, of_episodes);
    other.first_column_ = 0;
    other.one_episode_ = true;
    return other;
  }

  /// A stream for any number of draws, which moves this one on as a single draw would.
  [[nodiscard]] Random split() { return descendant(position_++, of_splits); }

  /// The draws for the columns from `first` on.
  [[nodiscard]] Random from_column(int first) const {
    Random other = *this;
    other.first_column_ += first;
    return other;
  }

  /// Strictly between 0 and 1.
  void uniform(Block out) {
    in_pairs(out, [](Pack&, Pack&) {});
  }

  void normal(Block out) {
    in_pairs(out, [](Pack& first, Pack& second) {  // Box and Muller
      const Pack radius = sqrt(-2.0 * log(first));
      const auto [sine, cosine] = sincos(2 * pi * second);
      first = radius * cosine;
      second = radius * sine;
    });
  }

  /// One number, for a stream of one episode.
  double uniform() { return unit(r123::Threefry2x64()({{first_column_, position_++}}, key_)[0]); }

 private:
  // No step reaches these counters.
  static constexpr std::uint64_t of_episodes = ~std::uint64_t{0}, of_forks = of_episodes - 1,
                                 of_splits = of_episodes - 2;
  static constexpr int chunk = 64;

  [[nodiscard]] Random descendant(std::uint64_t index, std::uint64_t family) const {
    Random other = *this;
    other.key_ = r123::Threefry2x64()({{index, family}}, key_);
    return other;
  }

  static double unit(std::uint64_t bits) {
    return std::bit_cast<double>(bits >> 12U | std::bit_cast<std::uint64_t>(1.0)) - (1 - 0x1p-53);
  }

  /// One counter gives two numbers. They go to two rows; a row left over is folded in two if its columns are
  /// interchangeable.
  void in_pairs(Block out, auto transform) {
    const int columns = padded(out.columns);
    for (int row = 0; row + 1 < out.rows; row += 2)
      draw(out.row(row), columns, out.row(row + 1), columns, transform);
    if (out.rows % 2 == 1) {
      double* last = out.row(out.rows - 1);
      const int half = one_episode_ ? padded(columns / 2) : columns;
      draw(last, half, last + half, columns - half, transform);
    }
  }

  [[gnu::flatten]] void draw(double* first, int count, double* second, int second_count, auto transform) {
    alignas(Pack) std::array<double, chunk> a, b;
    const auto key = key_;
    const std::uint64_t position = position_++;
    for (int start = 0; start < count; start += chunk) {
      const int size = std::min(chunk, count - start);
      const std::uint64_t column = first_column_ + start;
      for (int i = 0; i < size; ++i) {  // the compiler vectorises this loop
        const auto bits = r123::Threefry2x64()({{column + i, position}}, key);
        a[i] = unit(bits[0]);
        b[i] = unit(bits[1]);
      }
      for (int i = 0; i < size; i += Pack::lanes) {
        Pack x = Pack::load(&a[i]), y = Pack::load(&b[i]);
        transform(x, y);
        x.store(first + start + i);
        if (start + i < second_count) y.store(second + start + i);
      }
    }
  }

  r123::Threefry2x64::key_type key_;
  std::uint64_t first_column_ = 0, position_ = 0;
  bool one_episode_ = false;
};

}  // namespace filterbench
