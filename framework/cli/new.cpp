#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "commands.hpp"
#include "platform/atomic_file.hpp"
#include "platform/program.hpp"
#include "registry/registry.hpp"
#include "scenario/document.hpp"

namespace filterbench::host {
namespace {

constexpr const char* new_usage = R"(usage: filterbench new KIND NAME --out DIR [--template NAME]

Writes a working plugin project, with a scenario, tests and a regression gate.
KIND is system, filter, smoother, gain, measure or controller. A filter starts from one of these templates:

  kalman    an extended Kalman filter (the default)
  particle  an auxiliary particle filter
  proposal  a particle filter with the optimal proposal
  wrapper   a filter that exists already, with its own model

  filterbench new filter my-filter --out my-filter
  cmake -S my-filter -B my-filter/build && cmake --build my-filter/build
  filterbench run my-filter/scenario.json --plugins my-filter/build --out runs/my-filter)";

/// "iterated-ekf" gives "IteratedEkf".
std::string class_name(const std::string& name) {
  std::string camel;
  for (char previous = '-'; const char letter : name) {
    if (std::isalnum(letter) != 0)
      camel += std::isalnum(previous) != 0 ? letter : static_cast<char>(std::toupper(letter));
    previous = letter;
  }
  return camel;
}

void check_request(const std::string& kind, const std::string& name, const std::filesystem::path& out) {
  const auto kinds = std::span(kind_names).first(6);
  const auto found = std::ranges::find(kinds, kind);
  if (found == kinds.end())
    throw BadInput(fmt::format("there is no template for a '{}'; {}", kind, suggest(kind, kinds)));
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  };
  if (name.empty() || name.size() > 64 || !std::ranges::all_of(name, is_allowed) ||
      std::isalpha(name[0]) == 0)
    throw BadInput(fmt::format(
        "'{}' cannot name a plugin; start with a letter, and use up to 64 letters, digits, - and _", name));
  const Registry registry = Registry::with_installed();
  if (const Entry* taken = registry.find(static_cast<Kind>(found - kinds.begin()), name))
    throw BadInput(
        fmt::format("there is a {} '{}' already; choose another name", name_of(taken->kind), name));
  if (exists(out) && !(is_directory(out) && std::filesystem::is_empty(out)))
    throw BadInput(out.string() + ": is not empty; choose a new folder");
}

/// The folder that holds the plugin's source and scenario.
std::string template_folder(const std::string& kind, const std::string& choice) {
  if (choice.empty()) return kind;
  if (kind != "filter") throw BadInput(fmt::format("a {} has only one template; leave out --template", kind));
  const Words choices{"kalman", "particle", "proposal", "wrapper"};
  if (std::ranges::count(choices, choice) == 0)
    throw BadInput(fmt::format("there is no template '{}'; {}", choice, suggest(choice, choices)));
  return choice == choices[0] ? kind : choice + "-" + kind;
}

}  // namespace

int new_command(const Words& words) {
  Options options("options");
  add_option<std::string>(options, "out", "DIR", "a new or empty folder");
  add_option<std::string>(options, "template", "NAME", "the filter to start from");
  const auto line = parse_command(words, new_usage, options);
  if (!line) return 0;
  const std::filesystem::path out = line->get<std::string>("out");
  if (line->operands.size() != 2 || out.empty()) throw BadInput(new_usage);
  const std::string &kind = line->operands[0], &name = line->operands[1];
  check_request(kind, name, out);

  for (const std::string& part :
       {std::string("project"), template_folder(kind, line->get<std::string>("template"))}) {
    const auto folder = installation() / "share" / "filterbench" / "templates" / part;
    for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
      if (!file.is_regular_file()) continue;
      std::string text = read_text(file), target = file.path().lexically_relative(folder);
      for (std::string* changed : {&text, &target}) {
        boost::replace_all(*changed, "MyPlugin", class_name(name) + class_name(kind));
        boost::replace_all(*changed, "my-plugin", name);
      }
      boost::replace_all(text, "@INSTALLATION@", installation().string());
      AtomicFile(out / target, [&](std::ostream& stream) { stream << text; }).publish();
      if (text.starts_with("#!")) permissions(out / target, std::filesystem::perms(0755));
    }
  }
  fmt::print("wrote {}; its README.md says how to build, run and test it\n",
             (out / (name + ".cpp")).string());
  return 0;
}

}  // namespace filterbench::host
