// All the work that is done in a process of its own, by the names under which a `Child` is asked for it.
#include "commands.hpp"
#include "execute/block_service.hpp"
#include "execute/forecast.hpp"
#include "execute/policies.hpp"
#include "plan/isolation.hpp"
#include "plan/replication.hpp"
#include "verify/check_service.hpp"

namespace filterbench::host {

int worker_command(const Words& words) {
  BlockService blocks;
  const std::map<std::string, Service> services{
      {"load", Registry::try_loading},
      {"plan", serve_planning},
      {"probe", RandomnessProbe::serve},
      {"pilot", serve_pilot},
      {"train", serve_training},
      {"training-pilot", serve_training_pilot},
      {"run", [&](const std::string& request) { return blocks.answer(request); }},
      {"verify", serve_check}};
  if (words.empty() || !services.contains(words[0]))
    throw BadInput("a worker is started by filterbench itself");
  serve_parent(std::span(words).subspan(1), services.at(words[0]));
}

}  // namespace filterbench::host
