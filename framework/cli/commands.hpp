// The commands, each given its own arguments. They return the exit status, and throw `BadInput` for status 2.
#pragma once

#include <boost/program_options.hpp>
#include <optional>
#include <string>
#include <vector>

namespace filterbench::host {

using Words = std::vector<std::string>;
using Options = boost::program_options::options_description;

int run_command(const Words& words);
int list_command(const Words& words);
int check_command(const Words& words);
int report_command(const Words& words);
int merge_command(const Words& words);
int export_command(const Words& words);
int new_command(const Words& words);
int verify_command(const Words& words);
int schema_command(const Words& words);
/// Not for users: the program starts its workers with it.
int worker_command(const Words& words);

struct CommandLine {
  boost::program_options::variables_map options;
  Words operands;
  std::vector<boost::program_options::option> as_given;

  [[nodiscard]] bool has(const std::string& option) const { return options.contains(option); }
  template <class Value>
  [[nodiscard]] Value get(const std::string& option, const Value& otherwise = {}) const {
    return has(option) ? options[option].as<Value>() : otherwise;
  }
  /// Throws `BadInput` unless it is above 0 and at most `most`.
  [[nodiscard]] double amount(const std::string& option, double otherwise, double most) const;
};

template <class Value>
void add_option(Options& options, const char* name, const char* value_name, const char* help) {
  options.add_options()(name, boost::program_options::value<Value>()->value_name(value_name), help);
}

/// Adds --plugins.
Options with_plugins(Options options = Options("options"));

/// Adds --help to `options`. Gives nothing if it has printed the help.
std::optional<CommandLine> parse_command(const Words& words, const std::string& usage, Options options);

}  // namespace filterbench::host
