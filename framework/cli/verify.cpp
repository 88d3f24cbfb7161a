#include <fmt/format.h>

#include "commands.hpp"
#include "verify/check_service.hpp"

namespace filterbench::host {
namespace {

constexpr const char* verify_usage = R"(usage: filterbench verify LIBRARY [OPTIONS]

Checks that the plugins in a library behave as they must, with their default parameters.

  filterbench verify build/my-filter.so
  filterbench verify build/my-filter.so --with '{"type": "my-filter", "particles": 2000}')";

std::string likely_cause(const Check& check, const std::string& complaint) {
  const bool of_numbers = complaint.find("is not finite") != std::string::npos;
  return (of_numbers ? "0/0, or the root or log of a negative number; or " : "") + check.likely_cause;
}

struct CheckCount {
  int passed = 0, failed = 0, skipped = 0;
};

void verify_plugin(const PluginSpec& spec, CheckCount& count) {
  fmt::print("{} {}\n", name_of(spec.entry->kind), spec.label);
  for (int index = 0; const Check& check : checks_for(spec)) {
    const Reply reply = run_check(spec, index++);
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

/// The choices given with --with, or else every plugin with its defaults.
std::vector<PluginSpec> specs_to_verify(const Registry& registry, const std::filesystem::path& library,
                                        const Words& given, CheckCount& count) {
  Faults faults;
  Json list = Json::array();
  for (const std::string& text : given)
    list.push_back(Json::accept(text) ? parse_within_limits(text, faults) : Json(text));
  const auto choices = given.empty() ? std::vector<Choice>() : read_choices(list, {}, faults);
  std::vector<PluginSpec> specs;
  for (const Entry* entry : registry.entries()) {
    if (entry->library.path != library && entry->library.path.parent_path() != library) continue;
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
  const auto line = parse_command(words, verify_usage, options);
  if (!line) return 0;
  if (line->operands.size() != 1) throw BadInput(verify_usage);
  Registry registry = Registry::with_installed(line->get<Words>("plugins"));
  registry.load(line->operands[0]);
  CheckCount count;
  for (const PluginSpec& spec : specs_to_verify(registry, std::filesystem::canonical(line->operands[0]),
                                                line->get<Words>("with"), count))
    verify_plugin(spec, count);
  fmt::print("{} passed, {} failed, {} skipped\n", count.passed, count.failed, count.skipped);
  if (count.passed + count.failed == 0) throw BadInput("nothing could be checked; see the reasons above");
  return count.failed > 0 ? 1 : 0;
}

}  // namespace filterbench::host
