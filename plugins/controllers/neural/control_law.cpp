#include "control_law.hpp"

#include "filterbench/actions.hpp"

namespace filterbench::neural {
namespace {

/// How far imitation follows a teacher to the bound or to certainty, where a network would stop learning.
constexpr double imitated_share = 0.8;

}  // namespace

template <Pass pass>
void ControlLaw::squash(ConstBlock outputs, Block chosen) const {
  sweep<pass>(outputs.columns, [&](auto at) {
    NumberOf<decltype(at)> squares = 1.0;
    for (int i = 0; i < outputs.rows && bound_.shape == ControlBound::ball; ++i)
      squares += square(at.load(outputs, i));
    for (int i = 0; i < outputs.rows; ++i) {
      const auto output = at.load(outputs, i);
      at.store(chosen, i,
               bound_.limits[i] *
                   (bound_.shape == ControlBound::ball ? output * inverse_sqrt(squares) : tanh(output)));
    }
  });
}

void ControlLaw::evaluate_network(const Step& step, int network, const Belief& belief) {
  features_.compute(step, belief, inputs_.shape(layout_.inputs, belief.episodes));
  network_.evaluate(network, inputs_.block(), outputs_.shape(layout_.outputs, belief.episodes));
}

void ControlLaw::decide(const Step& step, int network, const Belief& belief, Block controls) {
  evaluate_network(step, network, belief);
  const ConstBlock outputs = outputs_.block();
  if (!is_discrete()) {
    squash<forward>(outputs, chosen_.shape(controls.rows, belief.episodes));
    features_.to_system_frame(step, chosen_.block(), controls);
    return;
  }
  sweep(outputs.columns, [&](Cursor at) {
    Pack best = not_a_number, largest = -infinity;
    for (int a = 0; a < outputs.rows; ++a) {
      best = select(at.load(outputs, a) > largest, a, best);
      largest = max(largest, at.load(outputs, a));
    }
    store_action(bound_, at, best, controls);
  });
}

Block ControlLaw::softmax() {
  const ConstBlock logits = outputs_.block();
  const Block probabilities = probabilities_.shape(logits.rows, logits.columns);
  sweep(logits.columns, [&](Cursor at) {
    Pack largest = -infinity, total = 0.0;
    for (int a = 0; a < logits.rows; ++a) largest = max(largest, at.load(logits, a));
    for (int a = 0; a < logits.rows; ++a) {
      at.store(probabilities, a, exp(at.load(logits, a) - largest));
      total += at.load(probabilities, a);
    }
    const Pack scale = 1.0 / total;
    for (int a = 0; a < logits.rows; ++a) at.store(probabilities, a, scale * at.load(probabilities, a));
  });
  return probabilities;
}

void ControlLaw::explore(const Step& step, const Belief& belief, Random random, Block controls) {
  evaluate_network(step, step.index, belief);
  const Block probabilities = softmax(), actions = actions_.shape(1, belief.episodes);
  random.uniform(actions);
  sweep(actions.columns, [&](Cursor at) {
    Pack drawn = 0.0, rest = at.load(actions, 0);
    for (int a = 0; a + 1 < probabilities.rows; ++a) {
      rest -= at.load(probabilities, a);
      drawn += select(rest > 0.0, 1.0, 0.0);
    }
    at.store(actions, 0, drawn);
    store_action(bound_, at, drawn, controls);
  });
}

Block ControlLaw::pull_back_to_inputs(const Step& step, int network, Block controls) {
  const Block inputs = inputs_.tracked(), outputs = outputs_.tracked(), chosen = chosen_.tracked();
  features_.pull_back_frame(step, chosen, controls);
  squash<backward>(outputs, chosen);
  network_.pull_back(network, inputs, outputs);
  return inputs;
}

void ControlLaw::pull_back(const Step& step, const Mixture& belief, Block controls) {
  features_.pull_back(step, belief, pull_back_to_inputs(step, step.index, controls));
}

void ControlLaw::pull_back_cross_entropy(int network, double certainty, auto weight) {
  const Block logits = outputs_.tracked();
  const ConstBlock probabilities = probabilities_.block(), actions = actions_.block();
  sweep(logits.columns, [&](Cursor at) {
    for (int a = 0; a < logits.rows; ++a) {
      const Pack target = (1 - certainty) / logits.rows + select(at.load(actions, 0) == a, certainty, 0.0);
      at.store(logits.adjoints(), a, weight(at) * (at.load(probabilities, a) - target));
    }
  });
  network_.pull_back(network, inputs_.block(), logits);
}

void ControlLaw::reinforce(int step, ConstBlock advantage) {
  pull_back_cross_entropy(step, 1, [&](Cursor at) { return -at.load(advantage, 0); });
}

void ControlLaw::pull_back_imitation(const Step& step, ConstBlock taught) {
  const int episodes = taught.columns;
  if (is_discrete()) {
    const Block actions = actions_.shape(1, episodes);
    sweep(episodes, [&](Cursor at) { at.store(actions, 0, nearest_action(bound_, at, taught)); });
    softmax();
    pull_back_cross_entropy(0, imitated_share, [&](Cursor) { return Pack(1.0 / episodes); });
    return;
  }
  features_.to_system_frame(step, chosen_.block(), errors_.shape(taught.rows, episodes));
  const Block own = errors_.tracked();
  sweep(episodes, [&](Cursor at) {
    for (int i = 0; i < own.rows; ++i) {
      at.store(own.adjoints(), i,
               (at.load(own, i) - imitated_share * at.load(taught, i)) *
                   inverse_or_zero(square(bound_.limits[i]) * episodes));
    }
  });
  pull_back_to_inputs(step, 0, own);
}

}  // namespace filterbench::neural
