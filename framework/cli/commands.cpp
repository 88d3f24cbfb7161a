#include "commands.hpp"

#include <fmt/format.h>

#include <iostream>

#include "scenario/faults.hpp"

namespace filterbench::host {

double CommandLine::amount(const std::string& option, double otherwise, double most) const {
  const double value = get(option, otherwise);
  if (const bool fits = value > 0 && value <= most; has(option) && !fits)
    throw BadInput(fmt::format("--{} must be above 0 and at most {}", option, most));
  return value;
}

Options with_plugins(Options options) {
  add_option<Words>(options, "plugins", "DIR", "also load the plugins in this folder");
  return options;
}

std::optional<CommandLine> parse_command(const Words& words, const std::string& usage, Options options) {
  namespace po = boost::program_options;
  options.add_options()("help,h", "show this help");
  try {
    CommandLine line;
    const auto parsed =
        po::command_line_parser(words)
            .options(options)
            .style(po::command_line_style::unix_style ^ po::command_line_style::allow_guessing)
            .run();
    po::store(parsed, line.options);
    line.as_given = parsed.options;
    line.operands = po::collect_unrecognized(parsed.options, po::include_positional);
    if (!line.has("help")) return line;
    std::cout << usage << "\n\n" << options;
    return std::nullopt;
  } catch (const po::error& error) {
    throw BadInput(std::string(error.what()) + "\n" + usage.substr(0, usage.find('\n')));
  }
}

}  // namespace filterbench::host
