#include "replication.hpp"

#include "filterbench/belief/moments.hpp"

namespace filterbench::host {
namespace {

bool two_runs_differ(const PluginSpec& filter, const Testbed& testbed) {
  constexpr int probed_steps = 32;
  ClosedLoop loop = testbed.loop(Phase::pilot, filter.build<Filter>(testbed.setting()), nullptr);
  const Space& states = *loop.match(ClosedLoop::subject).space;
  Buffer storage(states.size(), 2);
  const Block mean = storage.block();
  loop.start(0, 2);
  for (int k = 0; k <= std::min(testbed.steps_of(0), probed_steps); ++k) {
    if (k > 0) loop.act();
    loop.observe();
    means(loop.filter().belief(), states.periods, mean);
    for (int i = 0; i < mean.rows; ++i) {
      if (std::islessgreater(mean(i, 0), mean(i, 1))) return true;
    }
  }
  return false;
}

}  // namespace

bool RandomnessProbe::draws_random_numbers(const PluginSpec& filter, const TestbedSpec& testbed) {
  if (!child_) child_.emplace(limits_, "probe"), sender_.emplace();
  const Reply reply = child_->ask(sender_->pack(filter, testbed));
  if (reply.failed() || !filter.is_installed()) child_.reset();  // it may have spoilt the worker's memory
  return !reply.failed() && !reply.text.empty();
}

std::string RandomnessProbe::serve(const std::string& request) {
  static Receiver receiver;
  PluginSpec filter;
  TestbedSpec testbed;
  receiver.unpack(request, filter, testbed);
  return two_runs_differ(filter.with_models(), Testbed(testbed)) ? "differ" : "";
}

}  // namespace filterbench::host
