// Whether a filter gives another answer on the same log with other draws, and so must be run several times.
#pragma once

#include "platform/child.hpp"
#include "simulate/testbed.hpp"
#include "transfer.hpp"

namespace filterbench::host {

class RandomnessProbe {
 public:
  explicit RandomnessProbe(const Limits& limits) : limits_(limits) {}

  /// Whether two runs of its first steps differ. A worker makes them, since a filter may crash; if it fails
  /// there, its cell will too.
  bool draws_random_numbers(const PluginSpec& filter, const TestbedSpec& testbed);

  /// The worker's service.
  static std::string serve(const std::string& request);

 private:
  Limits limits_;
  std::optional<Child> child_;
  std::optional<Sender> sender_;
};

}  // namespace filterbench::host
