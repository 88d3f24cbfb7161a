// Where two runs on the same logs first differ.
#pragma once

#include "results.hpp"

namespace filterbench::host {

/// To more than the rounding of another build.
inline bool is_nearly(double one, double other) {
  return abs(one - other) <= 1e-7 * std::max(abs(one), abs(other));
}

struct Parting {
  std::size_t episode = 0;
  int step = 0;
  double time = 0;
};

/// Nothing if a folder has no estimates of that cell, or if they are all alike.
std::optional<Parting> first_other_estimate(const std::filesystem::path& one,
                                            const std::filesystem::path& other, const Labels& cell);

}  // namespace filterbench::host
