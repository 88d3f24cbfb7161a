#include <fmt/format.h>
#include <malloc.h>

#include <sstream>

#include "commands.hpp"
#include "dry_run.hpp"
#include "platform/program.hpp"
#include "progress.hpp"
#include "publish.hpp"
#include "results/unfinished.hpp"
#include "slurm.hpp"

namespace filterbench::host {
namespace {

constexpr const char* run_usage = R"(usage: filterbench run SCENARIO --out DIR [OPTIONS] [-- SBATCH OPTIONS]

Runs every cell of a scenario file, or of a shipped scenario by its name, prints a table and writes the result
files and report. After an interruption, the same command continues.

  filterbench run localization --out runs/localization --set /episodes=1000
  filterbench run mine.json --out runs/mine --plugins build --time-limit 3600
  filterbench run mine.json --out runs/mine --slurm 20 -- --partition=short --time=2:00:00)";

Options run_options() {
  Options options("options");
  add_option<std::string>(options, "out", "DIR", "the folder for the results");
  add_option<int>(options, "threads", "N", "cores to use (default: all)");
  add_option<Words>(options, "set", "POINTER=JSON", "change a value of the scenario");
  options.add_options()("dry-run", "list the cells with estimated time, memory and disk");
  options.add_options()("no-report", "write only the result files");
  options.add_options()("fresh", "compute every cell again, as a timing needs");
  add_option<double>(options, "time-limit", "SECONDS", "of CPU time for each cell, summed over the cores");
  add_option<double>(options, "stall-limit", "SECONDS", "for one step (default: 600)");
  add_option<double>(options, "memory-limit", "MB", "for each worker (default: 3/4 of the machine's)");
  add_option<std::string>(options, "shard", "I/N", "run part I of N, from 0");
  add_option<std::string>(options, "shared", "DIR", "where shards share their policies and tuning");
  add_option<int>(options, "slurm", "N", "submit N shards and their merge with sbatch");
  return with_plugins(options);
}

std::filesystem::path find_scenario(const std::filesystem::path& name) {
  if (name.has_parent_path() || (exists(name) && !is_directory(name))) return name;
  const auto folder = installation() / "share" / "filterbench" / "scenarios";
  auto shipped = folder / (name.extension() == ".json" ? name.string() : name.string() + ".json");
  if (exists(shipped)) return shipped;
  if (name.has_extension()) return name;
  Words names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".json") names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  throw BadInput(
      fmt::format("{}: is neither a file nor a shipped scenario; {}", name.string(), suggest(name, names)));
}

Shard read_shard(const std::string& text) {
  Shard shard{};
  char slash = 0;
  std::istringstream in(text);
  if (in >> shard.index >> slash >> shard.count && in.eof() && slash == '/' && shard.index >= 0 &&
      shard.index < shard.count && shard.count <= most_shards)
    return shard;
  throw BadInput(fmt::format("--shard {}: write I/N with I from 0 to N - 1 and N at most {}, as in 0/4", text,
                             most_shards));
}

Resources resources_of(const CommandLine& line) {
  Resources resources;
  resources.threads = line.get("threads", resources.threads);
  if (resources.threads < 1 || resources.threads > 1000) throw BadInput("--threads must be from 1 to 1000");
  Limits& limits = resources.limits;
  limits = {line.amount("time-limit", limits.seconds, 1e9),
            line.amount("stall-limit", limits.stall_seconds, 1e9),
            line.amount("memory-limit", limits.megabytes, 1e9)};
  return resources;
}

void tell_what_was_reused(const Execution& execution, const std::filesystem::path& out) {
  for (const auto& job : execution.plan.training_jobs) {
    const std::string file = out / job->file();
    if (job->source == TrainingJob::Source::reused) fmt::print(stderr, "reused {}\n", file);
    if (job->source == TrainingJob::Source::trained)
      fmt::print(stderr, "trained {} in {:.1f} s\n", file, job->wall_seconds);
  }
  const auto reused = std::ranges::count_if(
      execution.outcomes, [](const Outcome& outcome) { return outcome.reused_episodes > 0; });
  if (reused > 0)
    fmt::print(stderr, "reused stored work for {} of {} cells\n", reused, execution.outcomes.size());
}

int run_here(const Plan& plan, const CommandLine& line, const Resources& resources) {
  ResultFolder folder(line.get<std::string>("out"));
  make_room(folder, plan);
  mark_unfinished(folder.path());
  auto progress = std::make_unique<Progress>();
  Execution execution = execute(
      plan,
      {folder.path(), line.get<std::string>("shared"), line.has("fresh") ? Store::afresh : Store::resume,
       resources, [&](double fraction, const std::string& activity) { progress->show(fraction, activity); }});
  progress.reset();
  tell_what_was_reused(execution, folder.path());
  return publish(results_of(std::move(execution)), folder, !line.has("no-report"));
}

}  // namespace

int run_command(const Words& words) {
  const auto dashes = std::ranges::find(words, "--");
  const auto line = parse_command({words.begin(), dashes}, run_usage, run_options());
  if (!line) return 0;
  if (line->operands.size() != 1 || (line->get<std::string>("out").empty() && !line->has("dry-run")))
    throw BadInput(run_usage);
  if (dashes != words.end() && !line->has("slurm"))
    throw BadInput("what follows -- is for sbatch, and needs --slurm N");
  if (line->has("slurm") && line->has("shard"))
    throw BadInput("--slurm makes its own shards; leave out --shard");
  const Resources resources = resources_of(*line);
  const auto shard =
      line->has("shard") ? std::optional(read_shard(line->get<std::string>("shard"))) : std::nullopt;

  const auto file = find_scenario(line->operands[0]);
  Faults faults;
  Json document = read_document(file, faults, most_scenario_megabytes);
  for (const std::string& assignment : line->get<Words>("set")) apply_override(document, assignment);
  const Registry registry = Registry::with_installed(line->get<Words>("plugins"));
  const Scenario scenario = read_scenario(std::move(document), file.parent_path(), faults);
  const int structural_faults = faults.count();
  const Plan plan = plan_study(scenario, registry, faults, resources.limits).for_shard(shard);
  // With cells missing, expectations on them would be blamed wrongly.
  if (faults.count() == structural_faults && !scenario.expectations.empty())
    judge(scenario.expectations, summarise(plan, plan.infos()), plan.columns, faults);
  faults.raise(file.string());
  malloc_trim(0);  // building a large system leaves tens of MB that this process will not use again
  for (const std::string& note : faults.notes) fmt::print(stderr, "note: {}\n", note);

  if (line->has("dry-run")) return print_forecasts(plan, resources), 0;
  if (line->has("slurm"))
    return submit_to_slurm(plan, *line, {dashes + (dashes != words.end() ? 1 : 0), words.end()});
  return run_here(plan, *line, resources);
}

}  // namespace filterbench::host
