// What a filter was given and what it believed at each step of a batch, kept so that it can be walked
// backward.
#pragma once

#include <memory>
#include <vector>

#include "filterbench/filter.hpp"

namespace filterbench {

/// A step that owns its inputs.
class StoredStep {
 public:
  void assign(const Step& step) {
    step_ = step;
    controls_.assign(step.controls);
    known_.assign(step.known);
  }

  [[nodiscard]] Step get() const {
    return {step_.index, step_.time, step_.dt, controls_.block(), known_.block()};
  }
  /// With adjoints, all 0, on the controls.
  Step tracked() { return {step_.index, step_.time, step_.dt, controls_.tracked(), known_.block()}; }

 private:
  Step step_;
  Buffer controls_, known_;
};

/// An observation that owns its values. At first no channel is present.
class StoredObservation {
 public:
  void assign(const Observation& y) {
    values_.assign(y.values);
    present_.assign(y.present.begin(), y.present.end());
    has_gaps_ = y.has_gaps;
  }

  [[nodiscard]] Observation get() const { return {values_.block(), present_, has_gaps_}; }
  /// The values, with adjoints that are all 0.
  Block tracked_values() { return values_.tracked(); }

 private:
  Buffer values_;
  std::vector<int> present_;
  bool has_gaps_ = false;
};

class StoredMixture {
 public:
  void assign(const Mixture& mixture) {
    storage_.assign(mixture.data);
    dimension_ = mixture.dimension, width_ = mixture.width;
  }

  Mixture get() { return {storage_.block(), dimension_, width_}; }
  Mixture tracked() { return {storage_.tracked(), dimension_, width_}; }

 private:
  Buffer storage_;
  int dimension_ = 0, width_ = 0;
};

/// One step, from its arrival to its departure.
struct Record {
  StoredStep arrival, departure;
  StoredObservation observation;
  StoredMixture predicted, updated;
};

/// A record for each step. Used for another batch, it allocates nothing.
using History = std::vector<Record>;

/// A sequence of blocks, stored without their padding, which would multiply the size of one long episode.
class PackedBlocks {
 public:
  /// Keeps the storage.
  void clear() { places_.clear(), chunk_ = 0, used_ = 0; }
  [[nodiscard]] int size() const { return static_cast<int>(places_.size()); }

  void push_back(ConstBlock block) {
    const std::size_t count = static_cast<std::size_t>(block.rows) * block.columns;
    while (chunk_ < chunks_.size() && used_ + count > chunks_[chunk_].size) ++chunk_, used_ = 0;
    if (chunk_ == chunks_.size()) {
      const std::size_t room = std::max(count, std::size_t{4096} << std::min<std::size_t>(chunk_, 10));
      chunks_.push_back({std::make_unique_for_overwrite<Numbers>(room), room});
    }
    places_.push_back(chunks_[chunk_].numbers.get() + std::exchange(used_, used_ + count));
    store(size() - 1, block);
  }

  // Both take a block of the shape that was pushed, or its first rows.

  void store(int index, ConstBlock from) {
    double* to = places_[index];
    for (int c = 0; c < from.columns; ++c) {
      for (int row = 0; row < from.rows; ++row) to[row * from.columns + c] = from(row, c);
    }
  }

  void load(int index, Block to) const {
    const double* from = places_[index];
    for (int c = 0; c < to.columns; ++c) {
      for (int row = 0; row < to.rows; ++row) to(row, c) = from[row * to.columns + c];
    }
  }

 private:
  using Numbers = double[];  // NOLINT(modernize-avoid-c-arrays)
  struct Chunk {
    std::unique_ptr<Numbers> numbers;
    std::size_t size;
  };

  std::vector<Chunk> chunks_;
  std::vector<double*> places_;
  std::size_t chunk_ = 0, used_ = 0;
};

}  // namespace filterbench
