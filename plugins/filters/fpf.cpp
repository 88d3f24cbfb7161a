#include "feedback/feedback.hpp"
#include "filters.hpp"

namespace filterbench {

Plugin fpf_filter() {
  const Declaration declaration{
      "fpf",
      "Feedback particle filter: unweighted particles, steered from the prior to the posterior",
      "Yang, Mehta and Meyn (2013), Feedback particle filter",
      {{"particles", Type::integer, "500", "Number of particles", between(2, 1e8)},
       {"gain", Type::gain, optional,
        "A solver of Poisson's equation, for the published filter, to which the parameters below apply; if "
        "left "
        "out, the particles follow transport maps from the predictive density"},
       {"max_move", Type::number, "0.25", "A particle's longest substep, in standard deviations of the cloud",
        positive()},
       {"stage", Type::number, "0.4",
        "For a discrete observation: the spread of log likelihood taken in between two solves",
        between(0.001, 100)},
       {"match_moments", Type::flag, "true",
        "End each such stage with the affine map that gives the cloud its due mean and covariance"}},
      "2"};
  return {declaration, +[](const Arguments& arguments) {
            const System& system = with_few_states(arguments);
            if (arguments.has("gain")) return feedback::gain_filter(arguments);
            return (system.description().states.size() == 1
                        ? feedback::line_filter
                        : feedback::transport_filter)(system, arguments.integer("particles"));
          }};
}

}  // namespace filterbench
