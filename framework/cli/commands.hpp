// The commands, each given its own arguments. They return the exit status, and throw `BadInput` for status 2.
#pragma once

#include <boost/program_options.hpp>
#include <optional>
#include <string>
#include <vector>

namespace filterbench::host {

using Words = std::vector<std::string>;

int run_command(const Words& words);
int list_command(const Words& words);

struct CommandLine {
  boost::program_options::variables_map options;
  Words operands;

  [[nodiscard]] bool has(const std::string& option) const { return options.contains(option); }
  [[nodiscard]] Words all(const std::string& option) const {
    return has(option) ? options[option].as<Words>() : Words{};
  }
};

/// Adds --plugins and --help to `options`. Gives nothing if it has printed the help.
std::optional<CommandLine> parse_command(const Words& words, const std::string& usage,
                                         boost::program_options::options_description options);

}  // namespace filterbench::host
