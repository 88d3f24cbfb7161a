#include "results.hpp"

#include <fmt/chrono.h>
#include <sys/utsname.h>

#include <fstream>

namespace filterbench::host {
namespace {

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "unknown";
}

Json machine() {
  utsname system{};
  uname(&system);
  return {{"processor", processor_name()},
          {"cores", available_cores()},
          {"system", fmt::format("{} {}", system.sysname, system.machine)}};
}

Json provenance_of(const Execution& execution) {
  Json plugins = Json::array(), policies = Json::array();
  for (const Entry* entry : execution.plan.plugins) {
    const Declaration& declared = entry->plugin.declaration;
    plugins.push_back({{"kind", name_of(entry->kind)},
                       {"name", declared.name},
                       {"version", declared.version},
                       {"library", entry->library.path.filename().string()},
                       {"fingerprint", entry->library.fingerprint}});
  }
  for (const auto& job : execution.plan.training_jobs) {
    if (job->source == TrainingJob::Source::none_yet) continue;  // it has failed, or belongs to another shard
    policies.push_back({{"file", job->file()},
                        {"reused", job->source == TrainingJob::Source::reused},
                        {"training_wall_seconds", job->wall_seconds}});
  }
  return {{"plugins", plugins},
          {"build",
           {{"filterbench", FILTERBENCH_VERSION},
            {"sdk", sdk_version},
            {"compiler", __VERSION__},
            {"type", FILTERBENCH_BUILD_TYPE},
            {"vectors", xsimd::default_arch::name()}}},
          {"machine", machine()},
          {"threads", execution.threads},
          {"started", fmt::format("{:%FT%TZ}", fmt::gmtime(execution.started))},
          {"wall_seconds", std::chrono::duration<double>(execution.ended - execution.started).count()},
          {"policies", policies}};
}

}  // namespace

const SummaryRow& Results::row(std::size_t cell, std::size_t measure, const std::string& over) const {
  std::size_t place = 0, rows = 0;
  for_each_row(cells[cell], [&](std::size_t m, const std::string& own) {
    if (m == measure && (own == over || own == "final")) place = rows;
    ++rows;
  });
  return summary[cell * rows + place];
}

void Results::conclude() {
  summary = summarise(*this, cells, outcomes);
  if (shard) return;
  Faults none;  // planning has reported them
  verdicts = judge(read_expectations(resolved.value("expect", Json()), Place() / "expect", columns, none),
                   summary, columns, none);
}

Results results_of(Execution execution) {
  const Plan& plan = execution.plan;
  Results results;
  results.StudyInfo::operator=(plan);
  results.cells = plan.infos();
  for (std::size_t c = 0; c < plan.cells.size(); ++c) {
    const auto& job = plan.cells[c]->training;
    if (!job) continue;
    results.cells[c].training_seconds = job->cpu_seconds;
    results.cells[c].ran_teacher = job->runs_teacher();
  }
  for (const auto& job : plan.training_jobs) results.policies[job->file()] = job->policy;
  results.provenance = provenance_of(execution);
  results.outcomes = std::move(execution.outcomes);
  results.journals = std::move(execution.journals);
  results.tuning_scores = std::move(execution.tuning_scores);
  results.conclude();
  return results;
}

}  // namespace filterbench::host
