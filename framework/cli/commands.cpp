#include "commands.hpp"

#include <iostream>

#include "scenario/faults.hpp"

namespace filterbench::host {

std::optional<CommandLine> parse_command(const Words& words, const std::string& usage,
                                         boost::program_options::options_description options) {
  namespace po = boost::program_options;
  options.add_options()("plugins", po::value<Words>()->value_name("DIR"),
                        "also load the plugins in this folder");
  options.add_options()("help,h", "show this help");
  try {
    CommandLine line;
    const auto parsed =
        po::command_line_parser(words)
            .options(options)
            .style(po::command_line_style::unix_style ^ po::command_line_style::allow_guessing)
            .run();
    po::store(parsed, line.options);
    line.operands = po::collect_unrecognized(parsed.options, po::include_positional);
    if (!line.has("help")) return line;
    std::cout << usage << "\n\n" << options;
    return std::nullopt;
  } catch (const po::error& error) {
    throw BadInput(std::string(error.what()) + "\n" + usage.substr(0, usage.find('\n')));
  }
}

}  // namespace filterbench::host
