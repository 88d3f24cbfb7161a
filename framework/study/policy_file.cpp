#include "policy_file.hpp"

#include <fmt/format.h>

namespace filterbench::host {
namespace {

constexpr const char* policy_format = "filterbench-policy";
constexpr int policy_version = 1;

double cost_in(const Json& value) { return value.is_null() ? not_a_number : value.get<double>(); }

}  // namespace

PolicyFile read_policy(const std::filesystem::path& file) {
  Faults faults;
  const Json json = read_document(file, faults);
  faults.raise(file.string());
  if (json.value("format", Json()) != policy_format)
    throw BadInput(file.string() +
                   ": is not a policy; a run saves those in the folder policies/ of its --out");
  if (json.value("version", Json()) != policy_version) {
    throw BadInput(
        fmt::format("{}: has format version {}, and this program reads version {}; upgrade filterbench",
                    file.string(), excerpt(json.value("version", Json())), policy_version));
  }
  try {
    PolicyFile saved{
        json.at("setup"), {json.at("shape"), json.at("weights").size()}, {json.at("weights"), {}}};
    for (const Json& point : json.at("curve")) {
      saved.policy.curve.push_back({point.at("restart"), point.at("episodes"),
                                    cost_in(point.at("training_cost")),
                                    cost_in(point.at("validation_cost"))});
    }
    return saved;
  } catch (const Json::exception& error) {
    throw BadInput(fmt::format("{}: is damaged ({}); train the policy again", file.string(), error.what()));
  }
}

void write_policy(const Lesson& lesson, std::ostream& out) {
  Json curve = Json::array();
  for (const CurvePoint& point : lesson.policy.curve) {
    curve.push_back({{"restart", point.restart},
                     {"episodes", point.episodes},
                     {"training_cost", point.training_cost},
                     {"validation_cost", point.validation_cost}});
  }
  out << Json{{"format", policy_format}, {"version", policy_version},
              {"setup", lesson.setup},   {"shape", lesson.shape.properties},
              {"curve", curve},          {"weights", lesson.policy.weights}}
             .dump(1)
      << '\n';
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
