// How a cell's episodes are cut into blocks, and put together again.
#pragma once

#include "plan/plan.hpp"

namespace filterbench::host {

/// Every `stride`-th block from `first` on.
struct Share {
  int first = 0, stride = 1;

  static Share none() { return {std::numeric_limits<int>::max(), 1}; }
};

/// Blocks may arrive in any order and more than once. They are appended in order, because sums are rounded
/// block by block.
class Assembly {
 public:
  Assembly(const CellInfo& cell, int episodes, Share share = {})
      : cell_(&cell),
        episodes_(episodes),
        // Enough blocks to balance the workers, and few enough to make their overhead vanish.
        size_(cell.batch * std::clamp(episodes / cell.batch / 128, 1, 64)),
        share_(share),
        next_(share.first) {}

  [[nodiscard]] int blocks() const { return (episodes_ + size_ - 1) / size_; }
  [[nodiscard]] int first_episode(int block) const { return block * size_; }
  [[nodiscard]] int episodes_in(int block) const { return std::min(size_, episodes_ - block * size_); }
  [[nodiscard]] bool lacks(int block) const { return block >= next_ && !waiting_.contains(block); }
  [[nodiscard]] bool is_finished() const { return next_ >= blocks() || !whole_.error.empty(); }
  [[nodiscard]] double fraction_done() const {
    return is_finished() ? 1 : static_cast<double>(next_) / blocks();
  }

  void add(int block, Outcome outcome) {
    if (!lacks(block) || block >= blocks()) return;
    waiting_.emplace(block, std::move(outcome));
    for (; waiting_.contains(next_); next_ += share_.stride)
      whole_.append(std::move(waiting_.extract(next_).mapped()));
  }

  void fail(const std::string& cause) {
    if (whole_.error.empty()) whole_.error = cause;
  }

  /// A cell that failed keeps no scores: which of its blocks had run would depend on the workers.
  Outcome take(const StudyInfo& study) {
    whole_.part_seconds.resize(study.parts.size());
    whole_.measures.resize(cell_->measures.size());
    waiting_.clear();
    if (whole_.error.empty()) return std::move(whole_);
    Outcome failed;
    failed.error = whole_.error;
    failed.cpu_seconds = whole_.cpu_seconds;
    failed.part_seconds = whole_.part_seconds;
    for (int block = share_.first; block < blocks(); block += share_.stride)
      failed.episodes += episodes_in(block);
    const std::vector none(failed.episodes, not_a_number);
    failed.measures.assign(cell_->measures.size(),
                           {none, study.of_filters() ? none : std::vector<double>(), {}});
    return failed;
  }

 private:
  const CellInfo* cell_;
  int episodes_, size_;
  Share share_;
  int next_;
  std::map<int, Outcome> waiting_;
  Outcome whole_;
};

}  // namespace filterbench::host
