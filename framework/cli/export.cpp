#include <fmt/format.h>

#include <fstream>

#include "commands.hpp"
#include "plan/plan.hpp"
#include "plan/policy_file.hpp"

namespace filterbench::host {
namespace {

constexpr const char* export_usage = R"(usage: filterbench export POLICY --out FILE.c [OPTIONS]

Writes a trained policy as one self-contained C99 function, from a belief to the controls. The file's opening
comment documents its arguments.

  filterbench export runs/localization/policies/circle-localization_gsf_neural.json --out policy.c)";

Options export_options() {
  Options options("options");
  add_option<std::string>(options, "out", "FILE", "the C file to write");
  add_option<std::string>(options, "name", "NAME", "of the function (default: policy)");
  add_option<std::string>(options, "from", "DIR", "the scenario's folder, if its system reads files");
  options.add_options()("network", "even if the teacher did better and decided in its place");
  return with_plugins(options);
}

bool is_c_identifier(const std::string& name) {
  const auto is_allowed = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, is_allowed);
}

/// One cell that uses the policy where it was trained.
Json scenario_of(const Json& setup, const std::filesystem::path& policy) {
  Json filter = without_fingerprints(setup.at("filter")),
       controller = without_fingerprints(setup.at("controller"));
  if (controller.contains("model")) filter["model"] = controller["model"];
  controller.erase("model"), controller.erase("files");
  controller["policy"] = absolute(policy).string();
  return {{"steps", setup.at("steps")},
          {"episodes", 1},
          {"systems", Json::array({without_fingerprints(setup.at("system"))})},
          {"filters", Json::array({filter})},
          {"controllers", Json::array({controller})}};
}

std::string source_of(const TrainingJob& job, const std::string& function) {
  const Testbed testbed(*job.testbed);
  const PluginSpec filter = job.filter.with_models(), spec = job.controller.with_models();
  const auto controller = spec.build<Controller>(testbed.setting());
  Learner& learner = *controller->learner();
  prepare(learner, testbed.steps, *filter.build<Filter>(testbed.setting()));
  learner.use(job.policy.weights, {});
  return learner.c_source(function);
}

}  // namespace

int export_command(const Words& words) {
  const auto line = parse_command(words, export_usage, export_options());
  if (!line) return 0;
  const auto out = line->get<std::string>("out"), function = line->get<std::string>("name", "policy");
  if (line->operands.size() != 1 || out.empty()) throw BadInput(export_usage);
  if (!is_c_identifier(function))
    throw BadInput("--name must be a name in C: letters, digits and _, with no digit first");
  const std::string& file = line->operands[0];
  if (std::error_code absent; std::filesystem::equivalent(file, out, absent))
    throw BadInput(out + ": is the policy itself; give --out another name");

  Json document;
  try {
    document = scenario_of(read_policy(file).setup, file);
  } catch (const Json::exception&) {
    throw BadInput(file + ": does not say what it was trained on; it must be trained again");
  }
  const Registry registry = Registry::with_installed(line->get<Words>("plugins"));
  Faults faults;
  const Scenario scenario = read_scenario(std::move(document), line->get<std::string>("from"), faults);
  const Plan plan = plan_study(scenario, registry, faults);
  faults.raise(file + ": its setup cannot be built without its plugins (--plugins) and files (--from)");
  if (plan.cells.size() != 1 || !plan.cells[0]->training)
    throw BadInput(file + ": its setup does not build one learning controller; it must be trained again");
  const TrainingJob& job = *plan.cells[0]->training;
  if (job.runs_teacher() && !line->has("network")) {
    throw BadInput(fmt::format(
        R"({}: did worse than its teacher, by {:.2g} in cost, so the teacher decided in its place; add --network to )"
        R"(export the network regardless, or train it on more "episodes")",
        file, job.policy.comparison->difference));
  }

  std::string source;
  try {
    source = source_of(job, function);
  } catch (const std::logic_error& error) {
    throw BadInput(fmt::format("{}: cannot be exported: {}", file, error.what()));
  }
  if (!(std::ofstream(out) << source << std::flush))
    throw BadInput(out + ": cannot be written: " + std::generic_category().message(errno));
  fmt::print("{}\n", out);
  return 0;
}

}  // namespace filterbench::host
