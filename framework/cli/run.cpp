#include <fmt/format.h>
#include <tbb/info.h>

#include "commands.hpp"
#include "progress.hpp"
#include "report/terminal.hpp"
#include "results/files.hpp"
#include "results/policies.hpp"
#include "study/scheduler.hpp"

namespace filterbench::host {
namespace {

constexpr const char* run_usage = R"(usage: filterbench run SCENARIO --out DIR [OPTIONS]

Runs every cell of the scenario, prints a table and writes the result files.

  filterbench run scenarios/localization.json --out runs/localization --set /episodes=1000)";

boost::program_options::options_description run_options() {
  using boost::program_options::value;
  boost::program_options::options_description options("options");
  options.add_options()("out", value<std::string>()->value_name("DIR"), "the folder for the result files");
  options.add_options()("threads", value<int>()->value_name("N"), "threads to use (default: every core)");
  options.add_options()("set", value<Words>()->value_name("POINTER=JSON"), "change a value of the scenario");
  options.add_options()("dry-run", "check the scenario and list its cells");
  options.add_options()("no-report", "write only the result files");
  return options;
}

void print_cells(const Plan& plan) {
  std::vector<Words> rows{
      {plan.columns[0], plan.columns[1], plan.columns[2], plan.overs.size() > 1 ? "episodes" : "trials"}};
  for (const auto& cell : plan.cells)
    rows.push_back({cell->labels[0], cell->labels[1], cell->labels[2], std::to_string(cell->episodes)});
  fmt::print("{}", format_table(rows, plan.columns.size()));
}

void train_policies(const Plan& plan, const ResultFolder& folder) {
  std::optional<Progress> progress;
  const Lesson* current = nullptr;
  provide_policies(plan.lessons, folder.path(), [&](const Lesson& lesson, double fraction) {
    if (std::exchange(current, &lesson) != &lesson) progress.emplace();
    progress->show(fraction, "training " + lesson.name);
  });
  progress.reset();
  for (const auto& lesson : plan.lessons) {
    const std::string file = folder.path() / "policies" / lesson->name;
    if (lesson->source == Lesson::Source::reused) fmt::print(stderr, "reused {}\n", file);
    if (lesson->source == Lesson::Source::trained)
      fmt::print(stderr, "trained {} in {:.1f} s\n", file, lesson->wall_seconds);
  }
}

std::vector<Outcome> run_cells(const Plan& plan) {
  Progress progress;
  return run_plan(plan, [&](std::size_t cell, double fraction) {
    progress.show((static_cast<double>(cell) + fraction) / static_cast<double>(plan.cells.size()),
                  cell_name(plan.cells[cell]->labels));
  });
}

Results execute(const Scenario& scenario, const Plan& plan, const ResultFolder& folder, int threads) {
  const auto started = std::chrono::system_clock::now();
  Results results{plan, {}};
  with_threads(threads, [&] {
    train_policies(plan, folder);
    results.outcomes = run_cells(plan);
  });
  Faults none;
  results.summary = summarise(plan, results.outcomes);
  results.verdicts = judge(scenario.expectations, results.summary, plan.columns, none);
  results.started = started;
  results.wall_seconds = std::chrono::duration<double>(std::chrono::system_clock::now() - started).count();
  results.threads = threads;
  return results;
}

/// Says what went wrong, and returns whether the run succeeded.
bool account_for(const Results& results) {
  bool success = true;
  for (std::size_t i = 0; i < results.outcomes.size(); ++i) {
    const Outcome& outcome = results.outcomes[i];
    const std::string cell = cell_name(results.plan.cells[i]->labels);
    for (const auto& [cause, failure] : outcome.failures) {
      fmt::print(stderr, "{}: {} in {} episodes, first in episode {} at step {}\n", cell, cause,
                 failure.episodes, failure.first_episode, failure.first_step);
    }
    if (!results.cell_failed(i)) continue;
    fmt::print(stderr, "{} failed: {}\n", cell,
               outcome.error.empty() ? "a measure has no episode left" : outcome.error);
    success = false;
  }
  const auto met = std::ranges::count_if(results.verdicts, &Verdict::met);
  if (!results.verdicts.empty()) fmt::print("{} of {} expectations met\n", met, results.verdicts.size());
  for (const Verdict& verdict : results.verdicts) {
    if (!verdict.met) fmt::print(stderr, "missed {}: {}\n", verdict.pointer, verdict.text);
  }
  return success && met == std::ssize(results.verdicts);
}

}  // namespace

int run_command(const Words& words) {
  const auto line = parse_command(words, run_usage, run_options());
  if (!line) return 0;
  if (line->operands.size() != 1 || !(line->has("out") || line->has("dry-run"))) throw BadInput(run_usage);
  const int threads =
      line->has("threads") ? line->options["threads"].as<int>() : tbb::info::default_concurrency();
  if (threads < 1 || threads > 4096) throw BadInput("--threads must be from 1 to 4096");

  const std::filesystem::path file = line->operands[0];
  const Registry registry = Registry::with_installed(line->all("plugins"));
  Faults faults;
  Json document = read_document(file, faults);
  for (const std::string& assignment : line->all("set")) apply_override(document, assignment);
  const Scenario scenario = read_scenario(std::move(document), file.parent_path(), faults);
  const int structural_faults = faults.count();
  const Plan plan = plan_study(scenario, registry, faults);
  // With cells missing, expectations on them would be blamed wrongly.
  if (faults.count() == structural_faults) judge(scenario.expectations, outline(plan), plan.columns, faults);
  faults.raise(file.string());
  for (const std::string& note : faults.notes) fmt::print(stderr, "note: {}\n", note);
  if (line->has("dry-run")) return print_cells(plan), 0;

  ResultFolder folder(line->options["out"].as<std::string>());
  const Results results = execute(scenario, plan, folder, threads);
  fmt::print("{}", format_summary(results.summary, plan.columns));
  if (results.summary.empty()) print_cells(plan);
  std::fflush(stdout);
  write_results(results, folder);
  return account_for(results) ? 0 : 1;
}

}  // namespace filterbench::host
