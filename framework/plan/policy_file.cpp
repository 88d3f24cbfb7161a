#include "policy_file.hpp"

#include <fmt/format.h>

#include "platform/atomic_file.hpp"

namespace filterbench::host {
namespace {

constexpr const char* policy_format = "filterbench-policy";
constexpr int policy_version = 3;

Json contents_of(const Json& setup, const PolicyShape& shape, const TrainedPolicy& policy) {
  Json curve = Json::array();
  for (const CurvePoint& point : policy.curve) {
    curve.push_back({{"restart", point.restart},
                     {"episodes", point.episodes},
                     {"training_cost", point.training_cost},
                     {"validation_cost", point.validation_cost}});
  }
  Json contents{{"setup", setup}, {"shape", shape.properties}};
  if (const auto& comparison = policy.comparison) {
    contents["against_teacher"] = {{"episodes", comparison->episodes},
                                   {"difference", comparison->difference},
                                   {"stderr", comparison->standard_error},
                                   {"teacher_is_better", comparison->teacher_is_better}};
  }
  contents.update({{"curve", curve}, {"weights", policy.weights}});
  return contents;
}

PolicyFile policy_in(const Json& json) {
  PolicyFile saved{
      json.at("setup"), {json.at("shape"), json.at("weights").size()}, {{json.at("weights"), {}}}};
  for (const Json& point : json.at("curve")) {
    saved.policy.curve.push_back({point.at("restart"), point.at("episodes"),
                                  number_in(point.at("training_cost")),
                                  number_in(point.at("validation_cost"))});
  }
  if (json.contains("against_teacher")) {
    const Json& comparison = json["against_teacher"];
    saved.policy.comparison = {comparison.at("episodes"), number_in(comparison.at("difference")),
                               number_in(comparison.at("stderr")), comparison.at("teacher_is_better")};
  }
  if (json["version"] == 1 && !json.contains("checksum")) return saved;
  // It is of the values, so the layout may change.
  if (json.at("checksum") != fingerprint(contents_of(saved.setup, saved.shape, saved.policy).dump()))
    throw std::invalid_argument("its contents do not match its checksum");
  return saved;
}

}  // namespace

PolicyFile read_policy(const std::filesystem::path& file) {
  Faults faults;
  const Json json = read_document(file, faults);
  faults.raise(file.string());
  if (json.value("format", Json()) != policy_format)
    throw BadInput(file.string() +
                   ": is not a policy; a run saves those in the folder policies/ of its --out");
  if (const Json version = json.value("version", Json());
      !version.is_number_integer() || version < 1 || version > policy_version) {
    throw BadInput(
        fmt::format("{}: has format version {}, and this program reads up to version {}; upgrade filterbench",
                    file.string(), excerpt(version), policy_version));
  }
  try {
    return policy_in(json);
  } catch (const std::exception& error) {
    throw BadInput(fmt::format("{}: is damaged ({}); it must be trained again", file.string(), error.what()));
  }
}

bool begins_as_policy(const std::filesystem::path& file) {
  const std::string opening = opening_of(file), usual = fmt::format("{{\n \"format\": \"{}", policy_format);
  return is_regular_file(file) && (usual.starts_with(opening) || opening.contains(policy_format));
}

void write_policy(const TrainingJob& job, std::ostream& out) {
  const Json contents = contents_of(job.setup, job.shape, job.policy);
  Json json{
      {"format", policy_format}, {"version", policy_version}, {"checksum", fingerprint(contents.dump())}};
  json.update(contents);
  out << json.dump(1) << '\n';
}

Json without_fingerprints(Json plugin) {
  if (!plugin.is_object() || !plugin.contains("type") || plugin.erase("fingerprint") == 0) return plugin;
  for (Json& value : plugin) value = without_fingerprints(std::move(value));
  return plugin;
}

std::string misfit(const PolicyShape& made_for, const PolicyShape& needed) {
  std::vector<std::string> reasons;
  for (const auto& [name, value] : needed.properties) {
    const auto found = made_for.properties.find(name);
    const std::string had = found == made_for.properties.end() ? "none" : found->second;
    if (had != value)
      reasons.push_back(fmt::format("it has {} = {}, but here {} = {}", name, had, name, value));
  }
  if (reasons.empty() && made_for.weights != needed.weights)
    return fmt::format("it has {} weights, but needs {}", made_for.weights, needed.weights);
  return fmt::to_string(fmt::join(reasons, "; "));
}

}  // namespace filterbench::host
