// What a filter was given and what it believed at each step of a batch, kept so that it can be walked
// backward.
#pragma once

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

}  // namespace filterbench
