#include "manifest.hpp"

#include <fmt/format.h>

#include <boost/math/statistics/univariate_statistics.hpp>

#include "migration.hpp"

namespace filterbench {

NLOHMANN_JSON_SERIALIZE_ENUM(Meaning, {{Meaning::loss, "loss"},  // NOLINT(modernize-*)
                                       {Meaning::claim, "claim"},
                                       {Meaning::log_loss, "log-loss"},
                                       {Meaning::log_reward, "log-reward"},
                                       {Meaning::ratio, "ratio"},
                                       {Meaning::reference, "reference"}})

namespace host {
namespace {

constexpr std::size_t most_timings = 24;
constexpr std::array provenance_keys{"plugins", "build",        "machine", "threads",
                                     "started", "wall_seconds", "policies"};

Json named_labels(const StudyInfo& study, const Labels& labels) {
  return {{study.columns[0], labels[0]}, {study.columns[1], labels[1]}, {study.columns[2], labels[2]}};
}

Labels labels_in(const StudyInfo& study, const Json& entry) {
  return {entry.at(study.columns[0]), entry.at(study.columns[1]), entry.at(study.columns[2])};
}

/// The medians of runs of blocks, in whole nanoseconds.
Json condensed(const std::vector<Timing>& timings, auto seconds_of) {
  Json samples = Json::array();
  const std::size_t count = std::min(timings.size(), most_timings);
  for (std::size_t sample = 0; sample < count; ++sample) {
    std::vector<double> run;
    for (auto i = sample * timings.size() / count; i < (sample + 1) * timings.size() / count; ++i)
      run.push_back(seconds_of(timings[i]));
    samples.push_back(std::llround(1e9 * boost::math::statistics::median(run)));
  }
  return samples;
}

Json cell_entry(const Results& results, std::size_t c) {
  const CellInfo& cell = results.cells[c];
  const Outcome& outcome = results.outcomes[c];
  Json timings{
      {"calibration", condensed(outcome.timings, [](const Timing& timing) { return timing.calibration; })}};
  for (std::size_t p = 0; p < results.parts.size(); ++p)
    timings[results.parts[p]] =
        condensed(outcome.timings, [&](const Timing& timing) { return timing.parts[p]; });
  Json doubts = Json::object();
  for (std::size_t m = 0; m < outcome.measures.size(); ++m) {
    const Scores& scores = outcome.measures[m];
    if (scores.final_doubt != 0 || scores.time_doubt != 0 || scores.unresolved > 0)
      doubts[cell.measures[m].name] = {
          {"final", scores.final_doubt}, {"time", scores.time_doubt}, {"unresolved", scores.unresolved}};
  }
  Json entry = named_labels(results, cell.labels);
  entry.update({{"episodes", cell.episodes},
                {"steps", cell.steps},
                {"batch", cell.batch},
                {"states", cell.states.names},
                {"periods", std::vector<double>(cell.states.periods.begin(), cell.states.periods.end())},
                {"units", cell.states.units},
                {"scored_states", cell.scored_states},
                {"inputs", cell.inputs},
                {"plain", cell.plain},
                {"training_seconds", cell.training_seconds},
                {"ran_teacher", cell.ran_teacher},
                {"advantage", cell.advantage},
                {"tuned", cell.tuned},
                {"identity", {cell.identity.settings, cell.identity.code}},
                {"journal", {results.journals[c].settings, results.journals[c].code}},
                {"error", outcome.error},
                {"episodes_here", outcome.episodes},
                {"reused_episodes", outcome.reused_episodes},
                {"diverged", outcome.diverged},
                {"diverged_episodes", outcome.diverged_episodes},
                {"doubts", doubts},
                {"tallies", outcome.tallies},
                {"updates", outcome.updates},
                {"cpu_seconds", outcome.cpu_seconds},
                {"part_seconds", outcome.part_seconds},
                {"nanoseconds", timings}});
  if (!cell.shared_states.empty()) entry["shared_states"] = cell.shared_states;
  for (const FittedValue& value : cell.fitted) {
    entry["fit"].push_back({{"parameter", value.parameter},
                            {"estimate", value.estimate},
                            {"stderr", value.standard_error},
                            {"mark", value.mark}});
  }
  if (cell.smooths) entry["smooths"] = true;
  if (cell.is_random) entry["random"] = true;
  if (!cell.per_row) entry["per_row_files"] = false;
  for (std::size_t m = 0; m < outcome.measures.size(); ++m) {
    for (const Tally& block : outcome.measures[m].blocks)
      entry["blocks"][cell.measures[m].name].push_back(block.count > 0 ? block.mean : not_a_number);
  }
  return entry;
}

void require_sound(bool holds, const char* what) {
  if (!holds) throw std::invalid_argument(what);
}

Identity identity_in(const Json& pair) {
  Identity identity{pair.at(0), pair.at(1)};
  require_sound(identity.name().find_first_not_of("0123456789abcdef-") == std::string::npos,
                "a fingerprint is not one");
  return identity;
}

void read_cell(const Json& entry, const std::vector<Reported>& measures, Results& results) {
  const auto periods = entry.at("periods").get<std::vector<double>>();
  Space states(entry.at("states"), {periods.begin(), periods.end()});
  states.units = entry.value("units", states.units);
  states.units.resize(states.size());
  const CellInfo& cell = results.cells.emplace_back(
      labels_in(results, entry), measures, states, entry.at("advantage"), entry.at("tuned"),
      identity_in(entry.at("identity")), entry.at("episodes"), entry.at("steps"), entry.at("batch"),
      entry.at("plain"), number_in(entry.at("training_seconds")), entry.at("scored_states"),
      entry.at("inputs"), entry.value("ran_teacher", false),
      entry.value("shared_states", std::vector<std::string>()), entry.value("smooths", false),
      entry.value("random", false), entry.value("per_row_files", true));
  require_sound(cell.episodes > 0 && cell.episodes <= 1e9 &&
                    (results.is_on_one_log() || cell.episodes == results.cells[0].episodes) &&
                    cell.batch > 0 && cell.batch <= 1 << 21,
                "a cell's episodes are out of range");
  for (const Json& value : entry.value("fit", Json::array())) {
    results.cells.back().fitted.push_back({value.at("parameter"), number_in(value.at("estimate")),
                                           number_in(value.at("stderr")), value.at("mark")});
  }
  results.journals.push_back(identity_in(entry.at("journal")));
  Outcome& outcome = results.outcomes.emplace_back();
  outcome.error = entry.at("error");
  outcome.episodes = entry.at("episodes_here");
  outcome.reused_episodes = entry.at("reused_episodes");
  outcome.diverged = entry.at("diverged");
  outcome.diverged_episodes = entry.at("diverged_episodes").get<std::vector<int>>();
  require_sound(
      std::ranges::is_sorted(outcome.diverged_episodes) &&
          std::ranges::all_of(outcome.diverged_episodes, [&](int e) { return e >= 0 && e < cell.episodes; }),
      "a diverged episode is out of range");
  for (const Reported& measure : measures) {
    const Json doubts = entry.at("doubts").value(measure.name, Json::object());
    outcome.measures.push_back({.final_doubt = number_in(doubts.value("final", Json(0))),
                                .time_doubt = number_in(doubts.value("time", Json(0))),
                                .unresolved = doubts.value("unresolved", 0)});
    if (!entry.contains("blocks")) continue;
    for (const Json& block : entry["blocks"].value(measure.name, Json::array()))
      outcome.measures.back().blocks.push_back(block.is_null() ? Tally() : Tally{1, block, 0});
  }
  outcome.tallies = entry.value("tallies", outcome.tallies);
  outcome.updates = entry.value("updates", 0.0);
  outcome.cpu_seconds = entry.at("cpu_seconds");
  for (std::size_t p = 0; p < results.parts.size(); ++p)
    outcome.part_seconds.push_back(entry.at("part_seconds").at(p));
  const Json& timings = entry.at("nanoseconds");
  for (std::size_t i = 0; i < timings.at("calibration").size(); ++i) {
    Timing& timing = outcome.timings.emplace_back();
    timing.calibration = 1e-9 * timings["calibration"].at(i).get<double>();
    for (const std::string& part : results.parts)
      timing.parts.push_back(1e-9 * timings.at(part).at(i).get<double>());
  }
}

Json failure_entries(const Results& results) {
  Json all = Json::array();
  for (std::size_t c = 0; c < results.cells.size(); ++c) {
    const Outcome& outcome = results.outcomes[c];
    const auto add = [&](const Json& more) {
      all.emplace_back(named_labels(results, results.cells[c].labels)).update(more);
    };
    if (!outcome.error.empty()) add({{"cause", outcome.error}, {"episodes", outcome.episodes}});
    for (const auto& [cause, failure] : outcome.failures) {
      add({{"cause", cause},
           {"episodes", failure.episodes},
           {"first_episode", failure.first_episode},
           {"first_step", failure.first_step},
           {"detail", failure.detail}});
    }
  }
  return all;
}

Results results_in(const Json& json) {
  Results results;
  results.StudyInfo::operator=(
      StudyInfo::of(json.at("scenario").at("study") == "gain" ? Study::gain : Study::filter));
  results.resolved = json["scenario"];
  results.recorded = results.resolved.contains("data");
  for (const Json& log : json.value("episodes", Json::array()))
    results.logs.push_back(
        {log.at("name"), log.at("steps"), log.value("edges", std::vector<int>()), log.at("times")});
  results.version = json["version"];
  results.scores_checksum = json.at("scores_checksum");
  results.fingerprint = json.at("fingerprint");
  if (json.contains("shard")) results.shard = {json["shard"].at("index"), json["shard"].at("count")};
  require_sound(!results.shard || (results.shard->index >= 0 && results.shard->index < results.shard->count &&
                                   results.shard->count <= most_shards),
                "its shard is out of range");
  if (const Json objective = results.resolved.value("objective", Json()); objective.is_object())
    results.objective = {objective.at("measure"), objective.at("over")};
  require_sound(results.objective.over != "time" || results.of_filters(), "its objective does not exist");
  for (const char* key : provenance_keys) results.provenance[key] = json.at(key);
  policy_files(results);

  std::vector<Reported> measures;
  for (const Json& measure : json.at("measures")) {
    measures.push_back({measure.at("name"), measure.at("unit"), measure.at("meaning"),
                        measure.at("cumulative"), measure.at("root"), false, measure.at("doubt")});
    measures.back().timed = measure.value("timed", false);
    if (results.resolved.contains("referee") && measures.back().name.starts_with(prefix_of(Scored::referee)))
      measures.back().belief = Scored::referee;
  }
  std::map<Labels, std::size_t> places;
  for (const Json& entry : json.at("cells")) {
    read_cell(entry, measures, results);
    places[results.cells.back().labels] = results.cells.size() - 1;
  }
  require_sound(!results.cells.empty(), "it has no cells");
  for (const Json& entry : json.at("failures")) {
    if (!entry.contains("first_step")) continue;
    results.outcomes[places.at(labels_in(results, entry))].failures[entry.at("cause")] = {
        entry.at("episodes"), entry.at("first_episode"), entry.at("first_step"), entry.at("detail")};
  }
  for (const Json& entry : json.at("inapplicable"))
    results.inapplicable.push_back({labels_in(results, entry), entry.at("reason")});
  for (const Json& entry : json.at("tuning")) {
    results.tuning_scores.push_back({labels_in(results, entry), entry.at("candidate"),
                                     number_in(entry.at("mean")), number_in(entry.at("stderr")),
                                     entry.at("n"), entry.at("failed"), entry.at("chosen")});
  }
  for (const Json& entry : json.at("expectations"))
    results.verdicts.push_back({entry.at("met"), entry.at("pointer"), entry.at("text")});
  return results;
}

}  // namespace

void write_manifest(const Results& results, const std::string& scores_checksum, std::ostream& out) {
  Json record{{"format", results_format},
              {"version", results_version},
              {"scenario", results.resolved},
              {"fingerprint", results.fingerprint},
              {"scores_checksum", scores_checksum}};
  if (results.shard) record["shard"] = {{"index", results.shard->index}, {"count", results.shard->count}};
  for (const LogOutline& log : results.logs)
    record["episodes"].push_back(
        {{"name", log.name}, {"steps", log.steps}, {"edges", log.edges}, {"times", log.times}});
  record.update(results.provenance);
  record["failures"] = failure_entries(results);
  for (const char* key : {"inapplicable", "expectations", "tuning", "measures"}) record[key] = Json::array();
  for (const auto& [labels, reason] : results.inapplicable)
    record["inapplicable"].emplace_back(named_labels(results, labels))["reason"] = reason;
  for (const Verdict& verdict : results.verdicts)
    record["expectations"].push_back(
        {{"pointer", verdict.pointer}, {"met", verdict.met}, {"text", verdict.text}});
  for (const TuningScore& score : results.tuning_scores) {
    record["tuning"]
        .emplace_back(named_labels(results, score.labels))
        .update({{"candidate", score.candidate},
                 {"mean", score.mean},
                 {"stderr", score.standard_error},
                 {"n", score.count},
                 {"failed", score.failed},
                 {"chosen", score.chosen}});
  }
  for (const Reported& measure : results.cells[0].measures) {
    record["measures"].push_back({{"name", measure.name},
                                  {"unit", measure.unit},
                                  {"meaning", measure.meaning},
                                  {"cumulative", measure.cumulative},
                                  {"root", measure.root},
                                  {"doubt", measure.doubt}});
    if (measure.timed) record["measures"].back()["timed"] = true;
  }
  const auto text = [](const Json& json, int indent) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
  };
  const std::string head = text(record, 2);
  out << head.substr(0, head.size() - 2) << ",\n  \"cells\": [";  // a line each, since there may be thousands
  for (std::size_t c = 0; c < results.cells.size(); ++c)
    out << (c == 0 ? "\n    " : ",\n    ") << text(cell_entry(results, c), -1);
  out << "\n  ]\n}\n";
}

Results read_manifest(const std::filesystem::path& folder) {
  const std::string file = folder / "run.json";
  if (!std::filesystem::exists(file))
    throw BadInput(folder.string() + ": has no run.json; name the --out of a run that has finished");
  Faults faults;
  Json json = read_document(file, faults);
  if (json.value("format", Json()) != results_format)
    throw BadInput(file + ": was not written by filterbench");
  const Json version = json.value("version", Json());
  if (version != 1 && version != results_version) {
    throw BadInput(
        fmt::format("{}: has format version {}, and this program reads up to version {}; upgrade filterbench",
                    file, excerpt(version), results_version));
  }
  try {
    if (version == 1) complete_format_1(json);
    Results results = results_in(json);
    if (version == 1) rename_format_1_measures(results);
    return results;
  } catch (const std::exception& error) {
    throw BadInput(
        fmt::format("{}: is damaged ({}); move it away and run the scenario again", file, error.what()));
  }
}

std::vector<std::string> policy_files(const Results& results) {
  std::vector<std::string> files;
  for (const Json& policy : results.provenance.at("policies")) {
    const std::filesystem::path file = files.emplace_back(policy.at("file"));
    require_sound(file.parent_path() == "policies" && file.extension() == ".json",
                  "a policy is outside its folder");
  }
  return files;
}

}  // namespace host
}  // namespace filterbench
