#include "merge.hpp"

#include <fmt/format.h>

#include <set>

#include "execute/packing.hpp"
#include "manifest.hpp"
#include "unfinished.hpp"

namespace filterbench::host {
namespace {

struct ShardFolder {
  std::string name;
  Results results;
};

/// The shard that most others agree with.
const ShardFolder& usual_shard(const std::vector<ShardFolder>& shards) {
  const auto run_of = [](const ShardFolder& of) {
    return std::pair(of.results.fingerprint, of.results.shard->count);
  };
  std::map<std::pair<std::string, int>, int> votes;
  for (const ShardFolder& shard : shards) ++votes[run_of(shard)];
  return *std::ranges::max_element(shards, {},
                                   [&](const ShardFolder& shard) { return votes[run_of(shard)]; });
}

void check_membership(const std::vector<ShardFolder>& shards, std::vector<std::string>& problems) {
  const ShardFolder& usual = usual_shard(shards);
  const int count = usual.results.shard->count;
  std::vector<std::string> holders(count);
  for (const auto& [name, results] : shards) {
    if (results.shard->count != count) {
      problems.push_back(fmt::format("{}: is foreign: it is one of {} shards, and {} is one of {}", name,
                                     results.shard->count, usual.name, count));
    } else if (results.fingerprint != usual.results.fingerprint ||
               results.cells.size() != usual.results.cells.size()) {
      problems.push_back(fmt::format(
          "{}: is foreign: it ran {} than {}", name,
          results.resolved == usual.results.resolved ? "another build, or other data," : "another scenario",
          usual.name));
    } else if (const std::string other = std::exchange(holders[results.shard->index], name); !other.empty()) {
      problems.push_back(fmt::format("{}: repeats shard {}/{}, which {} holds too", name,
                                     results.shard->index, count, other));
    }
  }
  for (int i = 0; i < count; ++i) {
    if (holders[i].empty())
      problems.push_back(fmt::format("shard {0}/{1} is missing; run it with --shard {0}/{1}", i, count));
  }
}

std::vector<ShardFolder> read_shards(std::span<const std::filesystem::path> folders) {
  std::vector<ShardFolder> shards;
  std::vector<std::string> problems;
  for (const auto& folder : folders) {
    try {
      Results results = read_manifest(folder);
      if (!results.shard) throw BadInput(folder.string() + ": holds a whole run, not a shard");
      if (is_unfinished(folder))
        throw BadInput(folder.string() +
                       ": holds earlier results, for its latest run has not finished; run it again");
      if (results.version != results_version)
        throw BadInput(folder.string() +
                       ": is a shard of an earlier release; merge it with that release, or run it again");
      shards.push_back({folder, std::move(results)});
    } catch (const BadInput& error) {
      problems.emplace_back(error.what());
    }
  }
  if (!shards.empty()) check_membership(shards, problems);
  if (!problems.empty()) throw BadInput(fmt::to_string(fmt::join(problems, "\n")));
  std::ranges::sort(shards, {}, [](const ShardFolder& shard) { return shard.results.shard->index; });
  return shards;
}

void merge_cell(const std::vector<ShardFolder>& shards, std::size_t c, Results& whole) {
  std::vector<const ShardFolder*> holders;
  for (const ShardFolder& shard : shards) {
    if (shard.results.outcomes[c].episodes > 0) holders.push_back(&shard);
  }
  if (!holders.empty()) whole.cells[c] = holders[0]->results.cells[c];  // only they know how it was tuned
  const CellInfo& cell = whole.cells[c];
  Assembly assembly(cell, cell.episodes);
  Outcome recent;  // timings come from the shards' last runs, not from their journals
  for (const ShardFolder* shard : holders) {
    const Outcome& stated = shard->results.outcomes[c];
    recent.append({.timings = stated.timings, .reused_episodes = stated.reused_episodes});
    if (!stated.error.empty()) assembly.fail(stated.error);
    const auto journal = Store::file_in(shard->name, shard->results.journals[c]);
    int found = 0;
    replay_journal(journal, [&](int block, std::string_view bytes) {
      auto outcome = unpack_outcome(bytes);
      if (outcome.measures.size() != cell.measures.size()) return;
      found += outcome.episodes;
      assembly.add(block, std::move(outcome));
    });
    if (stated.error.empty() && found < stated.episodes)
      throw BadInput(fmt::format("{}: is missing or damaged; run that shard again", journal.string()));
  }
  if (!assembly.is_finished()) {
    throw BadInput(fmt::format("the shards leave out episodes of {}; give all of them --shared, or none",
                               cell_name(cell.labels)));
  }
  Outcome& outcome = whole.outcomes[c] = assembly.take(whole);
  outcome.timings = recent.timings;
  outcome.reused_episodes = recent.reused_episodes;
}

}  // namespace

Merger merge_shards(std::span<const std::filesystem::path> folders) {
  const std::vector<ShardFolder> shards = read_shards(folders);
  Merger merger{shards[0].results, {}};
  Results& whole = merger.results;
  whole.shard.reset();
  whole.tuning_scores.clear();
  whole.provenance["policies"] = Json::array();
  std::map<Labels, std::vector<TuningScore>> tuning_scores;
  for (const auto& [name, results] : shards) {
    if (results.provenance["machine"] != shards[0].results.provenance["machine"])
      whole.provenance["machine"] = {{"processor", "several"}};
    for (const Json& policy : results.provenance["policies"]) {
      const std::string file = policy["file"];
      const auto [known, is_new] = merger.policies.emplace(file, std::filesystem::path(name) / file);
      if (is_new) whole.provenance["policies"].push_back(policy);
      if (read_text(known->second) != read_text(std::filesystem::path(name) / file))
        throw BadInput(
            fmt::format("{}: is foreign: its {} differs from {}", name, file, known->second.string()));
    }
    std::map<Labels, std::vector<TuningScore>> own;
    for (const TuningScore& score : results.tuning_scores) own[score.labels].push_back(score);
    tuning_scores.merge(own);
  }
  for (std::size_t c = 0; c < whole.cells.size(); ++c) {
    merge_cell(shards, c, whole);
    std::ranges::move(tuning_scores[whole.cells[c].labels], std::back_inserter(whole.tuning_scores));
  }
  whole.conclude();
  return merger;
}

}  // namespace filterbench::host
