// The scenarios whose data may not be copied into the project.
#include "support/checks.hpp"
#include "support/program.hpp"

namespace filterbench::testing {
namespace {

TEST_CASE(
    "the published errors on the pendulum's and the car's data and on the Plaza2 robot log are reproduced") {
  if (!std::filesystem::exists(SOURCE_DIR "/../shared/data")) {
    MESSAGE("skipped for want of data: there is no ../shared/data");
    return;
  }
  for (const auto& [name, verdict] :
       {std::pair{"sarkka-pendulum", "18 of 18"}, {"sarkka-car", "2 of 2"}, {"plaza2", "6 of 6"}}) {
    const Scratch scratch;
    const Execution run = execute(
        scratch, fmt::format("run '{}/scenarios/external/{}.json' --out out --no-report", SOURCE_DIR, name));
    CHECK(run.status == 0);
    CHECK_CONTAINS(run.out + run.errors, std::string(verdict) + " expectations met");
  }
}

}  // namespace
}  // namespace filterbench::testing
