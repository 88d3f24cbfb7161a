#include "slurm.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "platform/program.hpp"
#include "publish.hpp"
#include "results/unfinished.hpp"

namespace filterbench::host {
namespace {

std::string shell_word(const std::string& word) {
  return "'" + boost::replace_all_copy(word, "'", "'\\''") + "'";
}

/// Returns the job's number. The user's options come between ours that they may replace and ours that they
/// may not.
std::string submit(const std::string& command, Words options, const Words& users, const Words& essential) {
  options.insert(options.end(), users.begin(), users.end());
  options.insert(options.end(), essential.begin(), essential.end());
  options.emplace_back("--parsable");
  const std::filesystem::path here = std::filesystem::current_path();
  const auto sbatch = run_program(
      "sbatch", options, fmt::format("#!/bin/sh\ncd {} || exit\nexec {}\n", shell_word(here), command));
  if (!sbatch)
    throw BadInput("--slurm needs sbatch, which is not on the PATH; run this on a cluster's login node");
  if (sbatch->status != 0) throw BadInput("sbatch refused the job: " + sbatch->errors);
  return sbatch->output.substr(0, sbatch->output.find_first_of(";\n"));
}

/// Makes sure that the merge is not refused hours later, and that it cannot take an earlier submission's
/// shards for those of jobs that never ran. Returns the folders that it has marked.
std::vector<std::filesystem::path> await_shards(const Plan& plan, const std::filesystem::path& out,
                                                std::span<const std::filesystem::path> shards) {
  ResultFolder whole(out);
  make_room(whole, plan);
  std::vector<std::filesystem::path> marked;
  for (const auto& shard : shards) {
    if (exists(shard) && mark_unfinished(ResultFolder(shard).path())) marked.push_back(shard);
  }
  if (mark_unfinished(out)) marked.push_back(out);
  return marked;
}

}  // namespace

int submit_to_slurm(const Plan& plan, const CommandLine& line, const Words& sbatch_options) {
  const int count = line.get<int>("slurm");
  if (count < 1 || count > most_shards)
    throw BadInput(fmt::format("--slurm must be from 1 to {}", most_shards));

  const auto out = std::filesystem::absolute(line.get<std::string>("out")), shards = out / "shards";
  std::vector<std::filesystem::path> parts;
  for (int i = 0; i < count; ++i) parts.push_back(shards / fmt::format("{}-of-{}", i, count));
  const auto marked = await_shards(plan, out, parts);
  create_directories(shards);

  const std::string program = shell_word(std::filesystem::read_symlink("/proc/self/exe"));
  std::string run = program + " run";
  for (const auto& option : line.as_given) {
    if (option.string_key == "slurm" || option.string_key == "out") continue;
    for (const std::string& word : option.original_tokens) run += " " + shell_word(word);
  }
  run += fmt::format(R"( --shard "$SLURM_ARRAY_TASK_ID/{0}" --out {1}/"$SLURM_ARRAY_TASK_ID-of-{0}")", count,
                     shell_word(shards));
  if (!line.has("shared")) run += " --shared " + shell_word(shards / "shared");
  if (!line.has("threads")) run += R"( --threads "${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}")";
  const std::string logs = "--output=" + boost::replace_all_copy(shards.string(), "%", "%%");
  Words array_options{"--job-name=filterbench", logs + "/%a.log"};
  if (line.has("threads"))
    array_options.push_back(fmt::format("--cpus-per-task={}", line.get<int>("threads")));
  std::string array;
  try {
    array = submit(run, array_options, sbatch_options, {fmt::format("--array=0-{}", count - 1)});
  } catch (const BadInput&) {
    for (const auto& folder : marked) unmark_unfinished(folder);
    throw;
  }

  std::string merge =
      program + " merge --out " + shell_word(out) + (line.has("no-report") ? " --no-report" : "");
  for (const auto& part : parts) merge += " " + shell_word(part);
  // Also after a shard has failed: the merge then keeps the other cells, or names what is missing.
  const std::string last = submit(merge, {"--job-name=filterbench-merge", logs + "/merge.log"},
                                  sbatch_options, {"--dependency=afterany:" + array});
  fmt::print(
      "submitted {} shards as job {} and their merge as job {}\nthe results will be in {}, and the logs in "
      "{}\n",
      count, array, last, out.string(), shards.string());
  return 0;
}

}  // namespace filterbench::host
