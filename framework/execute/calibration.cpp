#include "calibration.hpp"

#include <array>
#include <xsimd/xsimd.hpp>

#include "platform/clocks.hpp"

namespace filterbench::host {
namespace {

/// Vector arithmetic in the cache, like a filter's. It uses none of the SDK, whose slowing it must not hide.
/// Stored timings are relative to it, so it must never change.
[[gnu::noinline]] void calibration_workload(int rounds) {
  using Batch = xsimd::batch<double>;
  alignas(64) static std::array<double, 1024> values;
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < values.size(); i += Batch::size) {
      const Batch x = Batch::load_aligned(&values[i]);
      (xsimd::log(2.0 + x * x) * xsimd::exp(-x)).store_aligned(&values[i]);
    }
  }
}

}  // namespace

double calibration_seconds() {
  static double latest = 0, ended = 0;
  if (latest > 0 && thread_cpu_seconds() - ended < 100 * latest) return latest;
  calibration_workload(2);  // to warm the cache
  const double started = thread_cpu_seconds();
  calibration_workload(32);
  ended = thread_cpu_seconds();
  return latest = ended - started;
}

}  // namespace filterbench::host
