#include "results/merge.hpp"

#include "commands.hpp"
#include "execute/policy_folder.hpp"
#include "publish.hpp"

namespace filterbench::host {
namespace {

constexpr const char* merge_usage = R"(usage: filterbench merge DIR... --out DIR [OPTIONS]

Joins the shards of one run into the results that it would have had whole.

  filterbench merge shard0 shard1 shard2 --out runs/mine)";

}  // namespace

int merge_command(const Words& words) {
  Options options("options");
  add_option<std::string>(options, "out", "DIR", "the folder for the results");
  options.add_options()("no-report", "write only the result files");
  const auto line = parse_command(words, merge_usage, options);
  if (!line) return 0;
  if (line->operands.empty() || line->get<std::string>("out").empty()) throw BadInput(merge_usage);
  Merger merger =
      merge_shards(std::vector<std::filesystem::path>(line->operands.begin(), line->operands.end()));
  ResultFolder folder(line->get<std::string>("out"));
  const PolicyFolder policies(folder.path());
  for (const auto& [file, source] : merger.policies) policies.require_room(file);
  folder.protect_earlier_results(merger.results, merger.results.cells);
  for (const auto& [file, source] : merger.policies) {
    policies.copy_from(source.parent_path().parent_path(), file);
    merger.results.policies[file] = read_policy(source).policy;
  }
  return publish(merger.results, folder, !line->has("no-report"));
}

}  // namespace filterbench::host
