#include "replication.hpp"

#include "filterbench/belief/moments.hpp"

namespace filterbench::host {

bool is_random(const Recipe& filter, const Stage& stage) try {
  constexpr int most_steps = 32;
  ClosedLoop loop = stage.loop(Phase::pilot, filter.build<Filter>(stage.setting), nullptr);
  if (loop.filter().traits().form == Form::particles) return true;
  Buffer storage(stage.setting.dimension, 2);
  const Block mean = storage.block();
  loop.start(0, 2);
  for (int k = 0; k <= std::min(stage.steps, most_steps); ++k) {
    if (k > 0) loop.act();
    loop.observe();
    means(loop.filter().belief(), stage.system->description().states.periods, mean);
    for (int i = 0; i < mean.rows; ++i) {
      if (std::islessgreater(mean(i, 0), mean(i, 1))) return true;
    }
  }
  return false;
} catch (const std::exception&) {
  return false;  // its cell will fail, with the cause
}

}  // namespace filterbench::host
