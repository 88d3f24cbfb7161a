// run.json: what was run, by which build, on which machine, and what went wrong.
#include <fmt/chrono.h>
#include <sys/utsname.h>

#include <thread>

#include "files.hpp"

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
          {"cores", std::thread::hardware_concurrency()},
          {"system", fmt::format("{} {} {}", system.sysname, system.release, system.machine)}};
}

Json failures(const Results& results) {
  Json all = Json::array();
  for (std::size_t i = 0; i < results.outcomes.size(); ++i) {
    const Cell& cell = *results.plan.cells[i];
    const auto add = [&](const std::string& cause, int episodes) -> Json& {
      Json& entry = all.emplace_back();
      for (std::size_t c = 0; c < cell.labels.size(); ++c) entry[results.plan.columns[c]] = cell.labels[c];
      entry.update({{"cause", cause}, {"episodes", episodes}});
      return entry;
    };
    if (!results.outcomes[i].error.empty()) add(results.outcomes[i].error, cell.episodes);
    for (const auto& [cause, failure] : results.outcomes[i].failures) {
      add(cause, failure.episodes)
          .update({{"first_episode", failure.first_episode}, {"first_step", failure.first_step}});
    }
  }
  return all;
}

}  // namespace

Json manifest(const Results& results) {
  Json plugins = Json::array(), verdicts = Json::array();
  for (const Entry* entry : results.plan.plugins) {
    const Declaration& declared = entry->plugin.declaration;
    plugins.push_back({{"kind", name_of(entry->kind)},
                       {"name", declared.name},
                       {"version", declared.version},
                       {"library", entry->library.filename().string()}});
  }
  for (const Verdict& verdict : results.verdicts)
    verdicts.push_back({{"pointer", verdict.pointer}, {"met", verdict.met}, {"text", verdict.text}});
  Json policies = Json::array();
  for (const auto& lesson : results.plan.lessons) {
    if (!lesson->error.empty()) continue;
    policies.push_back({{"file", "policies/" + lesson->name},
                        {"reused", lesson->source == Lesson::Source::reused},
                        {"training_wall_seconds", lesson->wall_seconds}});
  }
  return {{"format", "filterbench-results"},
          {"version", results_version},
          {"scenario", results.plan.resolved},
          {"plugins", plugins},
          {"build",
           {{"filterbench", FILTERBENCH_VERSION},
            {"sdk", sdk_version},
            {"compiler", __VERSION__},
            {"type", FILTERBENCH_BUILD_TYPE},
            {"vectors", xsimd::default_arch::name()}}},
          {"machine", machine()},
          {"threads", results.threads},
          {"started", fmt::format("{:%FT%TZ}", fmt::gmtime(results.started))},
          {"wall_seconds", results.wall_seconds},
          {"policies", policies},
          {"failures", failures(results)},
          {"expectations", verdicts}};
}

}  // namespace filterbench::host
