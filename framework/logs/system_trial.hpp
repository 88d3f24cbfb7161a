// What a system makes of a log's intervals and inputs. It is found by trying the system, so it holds for
// compiled systems as for typed ones.
#pragma once

#include <cstdint>

#include "filterbench/system.hpp"
#include "recording.hpp"

namespace filterbench::host {

enum class IntervalUse : std::uint8_t {
  follows,         ///< its transition or a noise depends on dt
  constant_state,  ///< nothing happens in any interval
  odometry,        ///< only each row's controls and known inputs move it, and they cover the row's interval
  ignores,         ///< it takes the same step however long the interval is
};

/// The parts of a system that read a known input.
struct KnownUse {
  bool transition = false;
  std::vector<bool> channels{};
};

/// The space in which a role's series have their places.
Space space_of(ColumnRole role, const Description& system);

/// Each method throws what the system does.
class SystemTrial {
 public:
  /// The episode's series must fit the system.
  SystemTrial(const System& system, const RecordedEpisode& log);

  /// Compares the interval that leads to `step` with the usual one.
  [[nodiscard]] IntervalUse interval_use(int step) const;
  /// Whether a control moves the state, and by as much in any interval.
  [[nodiscard]] bool is_increment(int control) const;
  [[nodiscard]] KnownUse known_use(int input) const;

 private:
  [[nodiscard]] Step step_of(double dt) const;
  [[nodiscard]] Buffer next_after(const Step& step) const;
  /// The entries of the parts of the covariances that vary, at each point.
  [[nodiscard]] Buffer process_noise(const Step& step) const;
  [[nodiscard]] Buffer observation_noise(const Step& step) const;
  [[nodiscard]] Buffer observed(const Step& step) const;

  const System& system_;
  const RecordedEpisode& log_;
  Buffer x_, controls_, known_;
};

}  // namespace filterbench::host
