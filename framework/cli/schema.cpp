// The JSON Schema of scenarios, derived from the declarations that the program itself checks against.
#include <fmt/format.h>

#include "commands.hpp"
#include "logs/log_spec.hpp"
#include "registry/plugin_spec.hpp"
#include "scenario/scenario.hpp"
#include "scenario/value_rules.hpp"

namespace filterbench::host {
namespace {

constexpr const char* schema_usage = R"(usage: filterbench schema [OPTIONS]

Prints the JSON Schema of scenarios, with the parameters of every plugin loaded. For completion in an editor,
save it and put "$schema": "filterbench.schema.json" in the scenario.

  filterbench schema --plugins build > filterbench.schema.json)";

Json reference_to(Kind kind) { return {{"$ref", "#/definitions/" + name_of(kind)}}; }

Json object_schema(std::span<const Parameter> parameters, bool may_vary) {
  Json object{{"type", "object"},
              {"properties", Json::object()},
              {"required", Json::array()},
              {"additionalProperties", false}};
  for (const Parameter& parameter : parameters) {
    const auto kind = kind_of(parameter);
    const Json value = schema_of(parameter, kind ? reference_to(*kind) : Json());
    Json forms = Json::array({value});
    if (parameter.preset == optional) forms.push_back({{"type", "null"}});
    for (const char* word : {"sweep", "tune"}) {
      if (may_vary)
        forms.push_back({{"type", "object"},
                         {"properties", {{word, list_of(value)}}},
                         {"required", {word}},
                         {"additionalProperties", false}});
    }
    Json& property =
        object["properties"][parameter.name] = {{"description", parameter.help}, {"anyOf", forms}};
    if (parameter.preset == required)
      object["required"].push_back(parameter.name);
    else if (parameter.preset != optional)
      property["default"] = Json::parse(parameter.preset);
  }
  return object;
}

Json plugin_definitions(const Registry& registry) {
  Json definitions;
  for (const Entry* entry : registry.entries()) {
    const Declaration& declared = entry->plugin.declaration;
    const Json name{{"const", declared.name}, {"description", declared.summary}};
    Json object = object_schema(declared.parameters, true);
    Json& forms = definitions[name_of(entry->kind)]["anyOf"];
    if (object["required"].empty()) forms.push_back(name);
    object["properties"].update(
        {{"type", name}, {"label", {{"type", "string"}, {"description", "Its name in tables"}}}});
    if (listed_as(entry->kind) == Kind::filter)
      object["properties"].emplace(
          "model",
          Json{{"type", {"object", "string"}},
               {"description", "What it assumes: changes to the system's parameters, or another system"}});
    object["required"].push_back("type");
    forms.push_back(object);
  }
  return definitions;
}

Json expectation_schema(Study study) {
  const auto selecting = [&](std::vector<Parameter> parameters) {
    Json object = object_schema(parameters, false);
    for (const std::string& column : columns_of(study))
      object["properties"][column] = {{"type", {"string", "number"}}, {"description", "A cell's label"}};
    return object;
  };
  Json expectation = selecting(expectation_parameters());
  for (const char* key : {"less_than", "near"})
    expectation["properties"][key] = selecting(counterpart_parameters());
  return {{"type", "array"}, {"items", expectation}};
}

/// Adds the keys that name the columns of a log's file.
Json with_columns(Json file) {
  const Json column = either({{"type", "string"}}, {{"type", "integer"}, {"minimum", 1}});
  const Json columns = either(column, {{"type", {"array", "null"}}, {"items", column}});
  const Json by_name{{"type", {"object", "null"}}, {"additionalProperties", columns}};
  const auto add = [&](const char* key, const Json& forms, const char* help) {
    (file["properties"][key] = forms)["description"] = help;
  };
  add("time", columns, "The column of times, or those that together make one");
  add("observations", either(columns, by_name), "A column for each channel, or channels mapped to columns");
  add("controls", either(columns, by_name), "A column for each control, or controls mapped to columns");
  add("known", either(columns, by_name), "A column for each known input, or inputs mapped to columns");
  add("truth", by_name, "States mapped to columns");
  return file;
}

Json study_schema(Study study) {
  Json schema = object_schema(top_level_parameters(study), false);
  Json& keys = schema["properties"];
  keys["study"] = {{"const", study == Study::filter ? "filter" : "gain"}};
  keys["measures"] = list_of(reference_to(Kind::measure));
  keys["objective"] = either({{"type", "string"}}, object_schema(objective_parameters(), false));
  keys["expect"] = expectation_schema(study);
  for (const Kind kind : study == Study::filter ? std::vector{Kind::system, Kind::filter, Kind::controller}
                                                : std::vector{Kind::problem, Kind::gain}) {
    keys[name_of(kind) + "s"] = list_of(reference_to(kind));
    if (kind != Kind::controller) schema["required"].push_back(name_of(kind) + "s");
  }
  if (study == Study::gain) return schema;
  keys["filters"] = list_of(either(reference_to(Kind::filter), reference_to(Kind::smoother)));
  keys["referee"] = either(reference_to(Kind::filter), {{"type", "null"}});
  keys["data"] = with_columns(object_schema(log_parameters(), false));
  keys["data"]["properties"]["files"] = list_of(with_columns(object_schema(file_parameters(), false)));
  return schema;
}

}  // namespace

int schema_command(const Words& words) {
  const auto line = parse_command(words, schema_usage, with_plugins());
  if (!line) return 0;
  if (!line->operands.empty()) throw BadInput(schema_usage);
  const Json schema{
      {"$schema", "http://json-schema.org/draft-07/schema#"},
      {"title", "filterbench scenario"},
      {"type", "object"},
      {"if", {{"required", {"gains"}}}},
      {"then", study_schema(Study::gain)},
      {"else", study_schema(Study::filter)},
      {"definitions", plugin_definitions(Registry::with_installed(line->get<Words>("plugins")))}};
  fmt::print("{}\n", schema.dump(1));
  return 0;
}

}  // namespace filterbench::host
