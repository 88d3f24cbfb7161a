#include <fmt/format.h>

#include "commands.hpp"
#include "registry/registry.hpp"
#include "report/table.hpp"
#include "scenario/fields.hpp"

namespace filterbench::host {
namespace {

constexpr const char* list_usage = R"(usage: filterbench list [KIND [NAME]] [OPTIONS]

Shows the plugins with their parameters, defaults and citations.
KIND is system, filter, smoother, gain, measure, controller or problem.

  filterbench list filter gsf)";

std::vector<const Entry*> chosen_entries(const Registry& registry, const Words& operands) {
  std::vector<const Entry*> entries;
  for (std::size_t k = 0; k < kind_names.size(); ++k) {
    if (!operands.empty() && operands[0] != kind_names[k] && operands[0] != kind_names[k] + "s") continue;
    const auto kind = static_cast<Kind>(k);
    const Words names = registry.names(kind);
    for (const std::string& name : names) {
      if (operands.size() < 2 || operands[1] == name) entries.push_back(registry.find(kind, name));
    }
    if (entries.empty() && operands.size() == 2)
      throw BadInput(
          fmt::format("there is no {} '{}'; {}", kind_names[k], operands[1], suggest(operands[1], names)));
  }
  if (entries.empty() && !operands.empty())
    throw BadInput(fmt::format("there is no kind '{}'; {}", operands[0], suggest(operands[0], kind_names)));
  return entries;
}

Json as_json(const Entry& entry) {
  const Declaration& declared = entry.plugin.declaration;
  Json parameters = Json::array();
  for (const Parameter& parameter : declared.parameters) {
    parameters.push_back({{"name", parameter.name},
                          {"type", describe(parameter)},
                          {"required", parameter.preset.empty()},
                          {"default", parameter.preset.empty() ? Json() : Json::parse(parameter.preset)},
                          {"help", parameter.help}});
  }
  return {{"kind", name_of(entry.kind)}, {"name", declared.name},         {"version", declared.version},
          {"summary", declared.summary}, {"citation", declared.citation}, {"parameters", parameters}};
}

std::string default_of(const Parameter& parameter) {
  return parameter.preset == required   ? "required"
         : parameter.preset == optional ? "optional"
                                        : "default " + parameter.preset;
}

void print_entry(const Entry& entry) {
  const Declaration& declared = entry.plugin.declaration;
  fmt::print("{} {}\n  {}\n", name_of(entry.kind), declared.name, declared.summary);
  if (!declared.citation.empty()) fmt::print("  Source: {}\n", declared.citation);
  for (const Parameter& parameter : declared.parameters)
    fmt::print("    {}: {} ({})\n        {}\n", parameter.name, describe(parameter), default_of(parameter),
               parameter.help);
  fmt::print("\n");
}

void print_reference(const std::vector<const Entry*>& entries) {
  fmt::print(
      "# Plugin reference\n\nWritten by `filterbench list --markdown` from the plugins' own "
      "declarations.\n\n");
  for (std::optional<Kind> kind; const Entry* entry : entries) {
    const Declaration& declared = entry->plugin.declaration;
    if (std::exchange(kind, entry->kind) != entry->kind) fmt::print("## Kind: {}\n\n", name_of(entry->kind));
    fmt::print("### {}\n\n{}.\n\n", escape_markdown(declared.name), escape_markdown(declared.summary));
    if (!declared.citation.empty()) fmt::print("Source: {}.\n\n", escape_markdown(declared.citation));
    Table table{"", {{"Parameter", "Takes", "", "Meaning"}}, 4};
    for (const Parameter& parameter : declared.parameters)
      table.rows.push_back({parameter.name, describe(parameter), default_of(parameter), parameter.help});
    if (table.rows.size() > 1) fmt::print("{}", as_markdown(table));
  }
}

}  // namespace

int list_command(const Words& words) {
  Options options = with_plugins();
  options.add_options()("json", "print JSON")("markdown", "print a reference page");
  const auto line = parse_command(words, list_usage, options);
  if (!line) return 0;
  if (line->operands.size() > 2) throw BadInput(list_usage);
  const Registry registry = Registry::with_installed(line->get<Words>("plugins"));
  if (line->has("markdown")) return print_reference(chosen_entries(registry, line->operands)), 0;
  Json all = Json::array();
  for (const Entry* entry : chosen_entries(registry, line->operands))
    line->has("json") ? all.push_back(as_json(*entry)) : print_entry(*entry);
  if (line->has("json")) fmt::print("{}\n", all.dump(2));
  return 0;
}

}  // namespace filterbench::host
