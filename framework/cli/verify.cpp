#include <fmt/format.h>

#include <set>

#include "commands.hpp"
#include "plan/plan.hpp"
#include "verify/check_service.hpp"

namespace filterbench::host {
namespace {

constexpr const char* verify_usage = R"(usage: filterbench verify LIBRARY [OPTIONS]

Checks that the plugins in a library behave as they must, with their default parameters. With --scenario,
the filters that it lists are checked on its systems instead, as one with a fixed model must be.

  filterbench verify build/my-filter.so
  filterbench verify build/my-filter.so --with '{"type": "my-filter", "particles": 2000}'
  filterbench verify build/my-tracker.so --scenario scenario.json)";

std::string likely_cause(const Check& check, const std::string& complaint) {
  const bool of_numbers = complaint.contains("is not finite");
  return (of_numbers ? "0/0, or the root or log of a negative number; or " : "") + check.likely_cause;
}

struct CheckCount {
  int passed = 0, failed = 0, skipped = 0;
};

void verify_plugin(const Subject& subject, CheckCount& count) {
  fmt::print("{} {}{}\n", name_of(subject.spec.entry->kind), subject.spec.label,
             subject.cell ? " on " + subject.cell->labels[0] : "");
  for (int index = 0; const Check& check : checks_for(subject)) {
    const Reply reply = run_check(subject, index++);
    if (reply.failed()) {
      ++count.failed;
      fmt::print("  FAILED   {}: {}\n", check.name, reply.text);
      if (reply.kind == Reply::threw)
        fmt::print("           likely cause: {}\n", likely_cause(check, reply.text));
    } else if (reply.text.empty()) {
      ++count.passed;
      fmt::print("  ok       {}\n", check.name);
    } else {
      ++count.skipped;
      fmt::print("  skipped  {}: {}\n", check.name, reply.text);
    }
  }
}

bool is_in(const std::filesystem::path& library, const Entry& entry) {
  return entry.library.path == library || entry.library.path.parent_path() == library;
}

/// Checks each of the library's filters that the scenario lists, on each of its systems. Returns them.
std::set<const Entry*> verify_in_scenario(const std::filesystem::path& file, const Registry& registry,
                                          const std::filesystem::path& library, CheckCount& count) {
  Faults faults;
  const Scenario scenario =
      read_scenario(read_document(file, faults, most_scenario_megabytes), file.parent_path(), faults);
  const Plan plan = plan_study(scenario, registry, faults);
  faults.raise(file.string());
  std::set<const Entry*> listed;
  std::set<std::pair<std::string, std::string>> pairings;
  for (const Choice& choice : scenario.filters) {
    const PluginSpec spec = *resolve(registry, Kind::filter, choice, faults, scenario.folder);
    if (!is_in(library, *spec.entry)) continue;
    listed.insert(spec.entry);
    const auto is_new = [&](const Labels& labels) {
      return labels[1] == choice.label && pairings.emplace(labels[0], labels[1]).second;
    };
    for (const auto& cell : plan.cells) {
      if (is_new(cell->labels)) verify_plugin({spec, *cell}, count);
    }
    for (const auto& [labels, reason] : plan.inapplicable) {
      if (!is_new(labels)) continue;
      ++count.skipped;
      fmt::print("filter {} on {}\n  skipped  {}\n", labels[1], labels[0], reason);
    }
  }
  return listed;
}

/// The choices given with --with, or else every plugin but those `done`, with its defaults.
std::vector<PluginSpec> specs_to_verify(const Registry& registry, const std::filesystem::path& library,
                                        const Words& given, const std::set<const Entry*>& done,
                                        CheckCount& count) {
  Faults faults;
  Json list = Json::array();
  for (const std::string& text : given)
    list.push_back(Json::accept(text) ? parse_within_limits(text, faults) : Json(text));
  const auto choices = given.empty() ? std::vector<Choice>() : read_choices(list, {}, faults);
  std::vector<PluginSpec> specs;
  for (const Entry* entry : registry.entries()) {
    if (!is_in(library, *entry) || done.contains(entry)) continue;
    const Declaration& declared = entry->plugin.declaration;
    const auto add = [&](const Choice& choice) {
      if (auto spec = resolve(registry, entry->kind, choice, faults)) specs.push_back(std::move(*spec));
    };
    for (const Choice& choice : choices) {
      if (choice.type == declared.name) add(choice);
    }
    if (!given.empty()) continue;
    if (std::ranges::count(declared.parameters, required, &Parameter::preset) == 0) {
      add({declared.name, declared.name, Json::object(), Place() / declared.name});
    } else {
      ++count.skipped;
      fmt::print("{} {}\n  skipped  it has required parameters; give them with --with\n",
                 name_of(entry->kind), declared.name);
    }
  }
  if (faults.count() == 0 && specs.size() < choices.size())
    faults.add({}, "does not hold a plugin that --with names");
  faults.raise(library.string());
  return specs;
}

}  // namespace

int verify_command(const Words& words) {
  Options options = with_plugins();
  add_option<Words>(options, "with", "JSON", "check only this plugin, as a scenario would name it");
  add_option<std::string>(options, "scenario", "FILE", "check its filters on its own systems");
  const auto line = parse_command(words, verify_usage, options);
  if (!line) return 0;
  if (line->operands.size() != 1) throw BadInput(verify_usage);
  if (line->has("with") && line->has("scenario"))
    throw BadInput("the scenario gives the filters' parameters; leave out --with");
  Registry registry = Registry::with_installed(line->get<Words>("plugins"));
  registry.load(line->operands[0]);
  CheckCount count;
  const auto library = std::filesystem::canonical(line->operands[0]);
  std::set<const Entry*> done;
  if (line->has("scenario"))
    done = verify_in_scenario(line->get<std::string>("scenario"), registry, library, count);
  const std::vector<PluginSpec> others =
      specs_to_verify(registry, library, line->get<Words>("with"), done, count);
  for (const PluginSpec& spec : others) {
    if (line->has("scenario") && done.empty() && listed_as(spec.entry->kind) == Kind::filter)
      throw BadInput(
          fmt::format(R"({}: /filters: lists no filter of this library; add "{}", or leave out --scenario)",
                      line->get<std::string>("scenario"), spec.label));
  }
  for (const PluginSpec& spec : others) verify_plugin({spec}, count);
  fmt::print("{} passed, {} failed, {} skipped\n", count.passed, count.failed, count.skipped);
  if (count.passed + count.failed == 0)
    throw BadInput(std::string("nothing could be checked; see the reasons above") +
                   (line->has("scenario") ? "" : ". A filter with a fixed model needs --scenario FILE"));
  return count.failed > 0 ? 1 : 0;
}

}  // namespace filterbench::host
