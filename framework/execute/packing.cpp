#include "packing.hpp"

#include <boost/interprocess/streams/bufferstream.hpp>
#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

namespace filterbench {

template <class Archive>
void serialize(Archive& archive, Buffer& buffer) {
  Block block = buffer.block();
  archive(block.rows, block.columns);
  block = buffer.shape(block.rows, block.columns);
  for (int i = 0; i < block.rows; ++i)
    archive(cereal::binary_data(block.row(i), block.columns * sizeof(double)));
}

void serialize(auto& archive, Matrix& x) { archive(x.rows, x.columns, x.values); }
void serialize(auto& archive, Path& x) { archive(x.name, x.x, x.y); }

namespace host {

template <class Archive>
void serialize(Archive& archive, Scores& x) {
  std::size_t steps = x.steps.size();
  archive(x.final, x.time, x.final_doubt, x.time_doubt, x.unresolved, steps);
  x.steps.resize(steps);
  archive(cereal::binary_data(x.steps.data(), steps * sizeof(Tally)));
}

void serialize(auto& archive, Snapshot& x) { archive(x.step, x.form, x.weights, x.places, x.covariances); }
void serialize(auto& archive, GainTrace& x) { archive(x.x, x.estimate, x.exact); }
void serialize(auto& archive, Fit& x) { archive(x.values, x.without_fold); }
void serialize(auto& archive, Failure& x) { archive(x.episodes, x.first_episode, x.first_step, x.detail); }
void serialize(auto& archive, Timing& x) { archive(x.parts, x.calibration); }
void serialize(auto& archive, Innovation& x) { archive(cereal::binary_data(&x, sizeof x)); }
void serialize(auto& archive, Trace& x) {
  archive(x.episode, x.times, x.truth, x.observations, x.controls, x.known, x.mean, x.sd, x.beliefs, x.paths,
          x.innovations, x.channels);
}
void serialize(auto& archive, Outcome& x) {
  archive(x.measures, x.failures, x.cpu_seconds, x.part_seconds, x.timings, x.episodes, x.diverged,
          x.diverged_episodes, x.tallies, x.updates, x.traces, x.gains, x.fit);
}

std::string pack(const Outcome& outcome) {
  std::ostringstream out;
  cereal::BinaryOutputArchive{out}(outcome);
  return std::move(out).str();
}

Outcome unpack_outcome(std::string_view bytes) {
  boost::interprocess::ibufferstream in(bytes.data(), bytes.size());
  Outcome outcome;
  cereal::BinaryInputArchive{in}(outcome);
  return outcome;
}

}  // namespace host
}  // namespace filterbench
