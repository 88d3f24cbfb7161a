#include "training_times.hpp"

#include <fmt/format.h>

#include <fstream>

#include "filterbench/algebra/maths.hpp"
#include "platform/atomic_file.hpp"
#include "platform/ledger.hpp"
#include "registry/fingerprint.hpp"

namespace filterbench::host {
namespace {

std::map<std::string, double> training_times_in(const std::filesystem::path& folder) {
  std::map<std::string, double> times;
  std::ifstream in(folder / training_times_name);
  std::string setup;
  for (double seconds = 0; in >> setup >> seconds && in.get() == '\n';) times[setup] = seconds;
  return times;
}

}  // namespace

double training_seconds(const std::filesystem::path& folder, const Json& setup) {
  return training_times_in(folder).try_emplace(fingerprint(setup.dump()), not_a_number).first->second;
}

void note_training_seconds(const std::filesystem::path& folder, const Json& setup, double seconds) {
  auto times = training_times_in(folder);
  if (std::isnan(seconds) || std::exchange(times[fingerprint(setup.dump())], seconds) == seconds) return;
  std::string lines;
  for (const auto& [known, time] : times) lines += fmt::format("{} {}\n", known, time);
  write_whole(folder / training_times_name, lines);
}

}  // namespace filterbench::host
