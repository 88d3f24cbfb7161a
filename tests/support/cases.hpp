// The scenarios in tests/cases, each of which once gave a wrong answer.
#pragma once

#include "rig.hpp"

namespace filterbench::testing {

/// With the path of its log made absolute, and `changes` merged in.
inline Json case_named(const std::string& name, const Json& changes = Json::object()) {
  const std::string folder = SOURCE_DIR "/tests/cases/";
  Json scenario = Json::parse(host::read_text(folder + name + ".json"));
  if (scenario.contains("data"))
    scenario["data"]["file"] = folder + scenario["data"]["file"].get<std::string>();
  scenario.merge_patch(changes);
  return scenario;
}

}  // namespace filterbench::testing
