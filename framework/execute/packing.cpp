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

template <class Plain>
void serialize_bytes(auto& archive, std::vector<Plain>& all) {
  std::size_t count = all.size();
  archive(count);
  all.resize(count);
  archive(cereal::binary_data(all.data(), count * sizeof(Plain)));
}

/// Those of a single episode, as on a log, are a third of the size as plain scores.
template <class Archive>
void serialize_tallies(Archive& archive, std::vector<Tally>& all) {
  bool are_single = std::ranges::all_of(all, [](const Tally& tally) { return tally.count <= 1; });
  std::size_t count = all.size();
  archive(are_single, count);
  if (!are_single) return serialize_bytes(archive, all);
  all.resize(count);
  std::array<double, 512> scores{};
  for (std::size_t first = 0; first < count; first += scores.size()) {
    const std::span part = std::span(all).subspan(first, std::min(scores.size(), count - first));
    std::ranges::transform(part, scores.begin(),
                           [](const Tally& of) { return of.count > 0 ? of.mean : not_a_number; });
    archive(cereal::binary_data(scores.data(), part.size() * sizeof(double)));
    for (std::size_t i = 0; Archive::is_loading::value && i < part.size(); ++i)
      part[i] = std::isnan(scores[i]) ? Tally() : Tally{1, scores[i], 0};
  }
}

void serialize(auto& archive, Scores& x) {
  archive(x.final, x.time, x.final_doubt, x.time_doubt, x.unresolved);
  serialize_tallies(archive, x.steps);
  serialize_bytes(archive, x.blocks);
}

void serialize(auto& archive, Snapshot& x) { archive(x.step, x.form, x.weights, x.places, x.covariances); }
void serialize(auto& archive, GainTrace& x) { archive(x.x, x.estimate, x.exact); }
void serialize(auto& archive, Fit& x) { archive(x.values, x.without_fold); }
void serialize(auto& archive, Failure& x) { archive(x.episodes, x.first_episode, x.first_step, x.detail); }
void serialize(auto& archive, Timing& x) { archive(x.parts, x.calibration); }
void serialize(auto& archive, Estimates& x) {
  archive(x.episode, x.states, x.values, x.channels);
  serialize_bytes(archive, x.innovations);
}
void serialize(auto& archive, Trace& x) {
  archive(x.episode, x.times, x.truth, x.observations, x.controls, x.known, x.mean, x.sd, x.beliefs, x.paths,
          x.steps);
}
void serialize(auto& archive, Outcome& x) {
  archive(x.measures, x.failures, x.cpu_seconds, x.part_seconds, x.timings, x.episodes, x.diverged,
          x.diverged_episodes, x.tallies, x.updates, x.traces, x.estimates, x.gains, x.fit);
}

std::string pack(const Outcome& outcome) {
  std::size_t size = 1 << 20;  // growing would copy a long log's rows again and again
  for (const Scores& scores : outcome.measures) size += scores.steps.size() * sizeof(Tally);
  for (const Estimates& one : outcome.estimates)
    size += one.values.size() * sizeof(double) + one.innovations.size() * sizeof(Innovation);
  std::string room;
  room.reserve(size);
  std::ostringstream out(std::move(room));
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
