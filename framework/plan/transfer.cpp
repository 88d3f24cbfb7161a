#include "transfer.hpp"

#include <boost/interprocess/streams/bufferstream.hpp>
#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "plan.hpp"

/// It fails to compile when the type gains a member that is not listed.
#define SERIALISE_MEMBERS(Type, ...)           \
  void serialize(auto& archive, Type& whole) { \
    auto& [__VA_ARGS__] = whole;               \
    archive(__VA_ARGS__);                      \
  }

namespace cereal {

template <class Archive>
void serialize(Archive& archive, std::filesystem::path& path) {
  std::string text = path;
  archive(text);
  if (Archive::is_loading::value) path = text;
}

/// Not as text, which must be valid UTF-8 and is slower.
template <class Archive>
void serialize(Archive& archive, filterbench::host::Json& json) {
  using filterbench::host::Json;
  Json::value_t type = json.type();
  archive(type);
  if (Archive::is_loading::value) json = Json(type);
  if (json.is_object()) {
    std::vector<std::string> keys;
    for (const auto& entry : json.items()) keys.push_back(entry.key());
    archive(keys);
    for (const std::string& key : keys) archive(json[key]);
  }
  if (json.is_array()) archive(json.get_ref<Json::array_t&>());
  if (json.is_string()) archive(json.get_ref<Json::string_t&>());
  if (json.is_boolean()) archive(json.get_ref<Json::boolean_t&>());
  if (json.is_number_float()) archive(json.get_ref<Json::number_float_t&>());
  if (json.is_number_unsigned()) archive(json.get_ref<Json::number_unsigned_t&>());
  if (type == Json::value_t::number_integer) archive(json.get_ref<Json::number_integer_t&>());
}

}  // namespace cereal

namespace filterbench {

void serialize(auto& archive, Period& period) { archive(cereal::binary_data(&period, sizeof period)); }
SERIALISE_MEMBERS(Space, names, periods, units, rotations)
SERIALISE_MEMBERS(CurvePoint, restart, episodes, training_cost, validation_cost)
SERIALISE_MEMBERS(PolicyShape, properties, weights)

namespace host {

struct PlanArchive : cereal::BinaryInputArchive {
  PlanArchive(std::istream& in, const Registry* known) : BinaryInputArchive(in), given(known) {}

  const Registry* given;
  Registry loaded;
};

namespace {

void transfer_entry(cereal::BinaryOutputArchive& archive, const Entry* entry) {
  archive(entry->library, entry->kind, entry->plugin.declaration.name);
}

void transfer_entry(cereal::BinaryInputArchive& archive, const Entry*& entry) {
  LibraryFile library;
  Kind kind{};
  std::string name;
  archive(library, kind, name);
  auto& own = static_cast<PlanArchive&>(archive);
  if (own.given == nullptr) own.loaded.load_again(library);
  entry = (own.given != nullptr ? *own.given : own.loaded).find(kind, name);
}

}  // namespace

SERIALISE_MEMBERS(Limits, seconds, stall_seconds, megabytes)
SERIALISE_MEMBERS(Faults::Fault, pointer, problem)
SERIALISE_MEMBERS(Identity, settings, code)
SERIALISE_MEMBERS(LibraryFile, path, fingerprint, installed)
SERIALISE_MEMBERS(Choice, type, label, parameters, place, tuned, with_lists)
SERIALISE_MEMBERS(Objective, measure, over)
SERIALISE_MEMBERS(LogSeries, role, name, place, headings, columns, file, times, is_held)
SERIALISE_MEMBERS(RecordedFile, path, lines, steps, usual_interval, has_plain_times)
SERIALISE_MEMBERS(RecordedEpisode, name, steps, times, usual_interval, series, files)
SERIALISE_MEMBERS(Recording, episodes)
SERIALISE_MEMBERS(LogOutline, name, steps, edges, times)
SERIALISE_MEMBERS(TestbedSpec, spec, seed, steps, burn_in, recording, states_with_truth, measures, referee,
                  shared_states)
SERIALISE_MEMBERS(TeacherComparison, episodes, difference, standard_error, teacher_is_better)
SERIALISE_MEMBERS(TrainingJob, testbed, filter, controller, shape, setup, name, source, policy, has_fallback,
                  error, wall_seconds, cpu_seconds)
SERIALISE_MEMBERS(Reported, name, unit, meaning, cumulative, root, proper, doubt, stored_name, stored_factor,
                  belief, timed)
SERIALISE_MEMBERS(CellInfo, labels, measures, states, advantage, tuned, identity, episodes, steps, batch,
                  plain, training_seconds, scored_states, inputs, ran_teacher, shared_states, smooths,
                  is_random, per_row, is_in_large_sweep, fitted)
SERIALISE_MEMBERS(FreeParameter, name, low, high, start, places)
SERIALISE_MEMBERS(FilterWork, testbed, filter, form, controller, filter_by_episode, free)
SERIALISE_MEMBERS(GainWork, problem, gain, measures, particles, seed)
SERIALISE_MEMBERS(BrokenWork, cause)
SERIALISE_MEMBERS(TuningGroup, cell, candidates)
SERIALISE_MEMBERS(Shard, index, count)
SERIALISE_MEMBERS(InapplicableCell, labels, reason)
SERIALISE_MEMBERS(StudyInfo, kind, columns, overs, parts, recorded, resolved, objective, fingerprint, shard,
                  inapplicable, logs)

/// Without its expectations, which play no part in planning.
void serialize(auto& archive, Scenario& scenario) {
  auto& [study, folder, document, seed, episodes, measures, lists_measures, expectations, objective,
         tuning_episodes, systems, filters, controllers, referee, steps, burn_in, recorded, replicates,
         problems, gains, particles] = scenario;
  archive(study, folder, document, seed, episodes, measures, lists_measures, objective, tuning_episodes,
          systems, filters, controllers, referee, steps, burn_in, recorded, replicates, problems, gains,
          particles);
}

/// Without the system that it assumes, which `with_models` builds again.
void serialize(auto& archive, PluginSpec& spec) {
  auto& [entry, label, parameters, place, nested, tuned, identity, model, model_spec, assumed, folder,
         files_by_parameter, files] = spec;
  transfer_entry(archive, entry);
  archive(label, parameters, place, nested, tuned, identity, model, model_spec, folder, files_by_parameter,
          files);
}

void serialize(auto& archive, TrainedPolicy& policy) {
  archive(policy.weights, policy.curve, policy.comparison);
}

void serialize(auto& archive, Cell& cell) { archive(static_cast<CellInfo&>(cell), cell.work, cell.training); }

void serialize(auto& archive, Plan& plan) {
  std::size_t plugins = plan.plugins.size();
  archive(static_cast<StudyInfo&>(plan), plan.cells, plan.tuning_groups, plan.tuning_episodes,
          plan.training_jobs, plugins);
  plan.plugins.resize(plugins);
  for (const Entry*& entry : plan.plugins) transfer_entry(archive, entry);
}

template <class Archive>
void serialize(Archive& archive, Registry& registry) {
  std::vector<LibraryFile> libraries;
  for (const Entry* entry : registry.entries()) libraries.push_back(entry->library);
  archive(libraries);
  for (const LibraryFile& library : libraries) {
    if (Archive::is_loading::value) registry.load_again(library);
  }
}

struct Sender::Stream {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive archive{bytes};
};

struct Receiver::Stream {
  explicit Stream(const Registry* registry) : archive(bytes, registry) {}

  boost::interprocess::ibufferstream bytes;
  PlanArchive archive;
};

Sender::Sender() : stream_(std::make_unique<Stream>()) {}
Sender::~Sender() = default;
std::string Sender::take() { return std::move(stream_->bytes).str(); }

Receiver::Receiver(const Registry* registry) : stream_(std::make_unique<Stream>(registry)) {}
Receiver::~Receiver() = default;
void Receiver::start(std::string_view message) { stream_->bytes.buffer(message.data(), message.size()); }

template <class Value>
void Sender::put(const Value& value) {
  stream_->archive(value);
}

template <class Value>
void Receiver::get(Value& value) {
  stream_->archive(value);
}

#define TRANSFERABLE(...)                        \
  template void Sender::put(const __VA_ARGS__&); \
  template void Receiver::get(__VA_ARGS__&);

TRANSFERABLE(bool)
TRANSFERABLE(int)
TRANSFERABLE(Phase)
TRANSFERABLE(std::filesystem::path)
TRANSFERABLE(std::map<int, std::string>)
TRANSFERABLE(Limits)
TRANSFERABLE(Faults)
TRANSFERABLE(Registry)
TRANSFERABLE(Scenario)
TRANSFERABLE(PluginSpec)
TRANSFERABLE(TestbedSpec)
TRANSFERABLE(TrainingJob)
TRANSFERABLE(TrainedPolicy)
TRANSFERABLE(Cell)
TRANSFERABLE(std::optional<Cell>)
TRANSFERABLE(Plan)

}  // namespace host
}  // namespace filterbench
