#include "trainer.hpp"

namespace filterbench::neural {

std::vector<double> Trainer::initial_weights(std::span<const double> standardisation, Random random,
                                             bool coarse) const {
  // Several restarts begin with large weights, so that they differ.
  const double size = coarse ? 2 : 0.5;
  Buffer draws(1, static_cast<int>(layout_.per_step()));
  random.normal(draws.block());
  std::vector<double> weights(standardisation.begin(), standardisation.end());
  const auto used = coarse ? std::ranges::count(features_, false, &Feature::fine) : layout_.inputs;
  for (int step = 0; step < layout_.steps; ++step) {
    for (std::size_t i = 0; i < layout_.per_step(); ++i) {
      const bool first_layer = layout_.first_layer(0) + i < layout_.second_layer(0);
      weights.push_back(draws.block().data[i] * size / std::sqrt(first_layer ? used + 1 : layout_.hidden));
    }
  }
  if (coarse) drop_fine_features(weights);
  return weights;
}

void Trainer::drop_fine_features(std::vector<double>& values) const {
  for (int i = 0; i < layout_.inputs; ++i) {
    for (int step = 0; step < layout_.steps && features_[i].fine; ++step) {
      for (int unit = 0; unit < layout_.hidden; ++unit)
        values[layout_.first_layer(step) + unit * (layout_.inputs + 1) + i] = 0;
    }
  }
}

void Trainer::sum_over_steps(std::vector<double>& values) const {
  const auto of_step = [&](int step) {
    return std::span(values).subspan(layout_.first_layer(step), layout_.per_step());
  };
  for (int step = 1; step < layout_.steps; ++step)
    std::ranges::transform(of_step(0), of_step(step), of_step(0).begin(), std::plus());
  layout_.copy_first_step(values);
}

void Trainer::descend(const Phase& phase, int batch, int batches, std::vector<double>& gradient, Adam& adam,
                      std::vector<double>& weights) const {
  if (phase.coarse) drop_fine_features(gradient);
  if (phase.tied) sum_over_steps(gradient);
  if (method_.adam) {
    adam.step(
        gradient,
        method_.rate * std::lerp(phase.last_rate, phase.first_rate, cosine_decay(1.0 * batch / batches)),
        weights);
  } else {
    for (std::size_t i = 0; i < weights.size(); ++i)
      weights[i] -= method_.rate / (1 + 4.0 * batch / batches) * gradient[i];
  }
}

void Trainer::optimise(Restart& restart, const Phase& phase) {
  std::vector<double> weights = restart.weights, gradient(weights.size());
  Adam adam(weights.size());
  const int batches = std::max(1, phase.episodes / method_.batch),
            checkpoints = std::min(batches, phase.checkpoints);
  // Of the batches that lead to each checkpoint: their total cost, how many had one, and the validation cost.
  std::vector<double> totals(checkpoints), counts(checkpoints), validations(checkpoints);
  const auto checkpoint_of = [&](long batch) { return batch * checkpoints / batches; };
  const auto episodes_after = [&](long done) {
    return static_cast<int>(restart.episodes + done * method_.batch);
  };
  long reported = 0;
  const auto report = [&](long done) {
    done_ += (done - std::exchange(reported, done)) * method_.batch;
    gym_.report_progress(std::min(1.0, static_cast<double>(done_) / method_.episodes));
  };

  const auto train_on = [&](int batch) {
    if (batch == 0) restart.cost = gym_.validate(weights, phase.validation_episodes);
    const long next = checkpoint_of(batch);
    const double cost = gym_.gradient(weights, episodes_after(batch), method_.batch, gradient);
    if (std::isfinite(cost)) totals[next] += cost, ++counts[next];
    descend(phase, batch, batches, gradient, adam, weights);
    report(batch + 1);
    if (checkpoint_of(batch + 1) == next) return;
    validations[next] = gym_.validate(weights, phase.validation_episodes);
    if (validations[next] < restart.cost)
      restart.cost = validations[next], std::ranges::copy(weights, restart.weights.begin());
  };
  gym_.iterate(
      "round " + std::to_string(round_) + " of restart " + std::to_string(restart.number), batches,
      {weights, adam.state(), restart.weights, std::span(&restart.cost, 1), totals, counts, validations},
      train_on);

  report(batches);
  for (long i = 0; i < checkpoints; ++i) {
    const long done = ((i + 1) * batches + checkpoints - 1) / checkpoints;
    restart.curve.push_back({restart.number, episodes_after(done), totals[i] / counts[i], validations[i]});
  }
  restart.episodes = episodes_after(batches);
}

void Trainer::run_round(std::vector<Restart>& restarts, const Phase& phase, std::size_t survivors) {
  ++round_;
  Phase each = phase;
  each.episodes /= static_cast<int>(restarts.size());
  gym_.in_parallel(static_cast<int>(restarts.size()), [&](int i) { optimise(restarts[i], each); });
  for (Restart& restart : restarts)
    std::ranges::copy(std::exchange(restart.curve, {}), std::back_inserter(curve_));
  // The restart that imitated the teacher, which is first, may be good only with a network per step.
  std::ranges::stable_sort(std::span(restarts).subspan(phase.tied ? 1 : 0), {}, &Restart::cost);
  restarts.resize(std::min(survivors, restarts.size()));
}

Policy Trainer::train(std::span<const double> standardisation, Random random, const Pretraining& pretrain) {
  const bool searches = method_.restarts > 1;
  std::vector<Restart> restarts(method_.restarts);
  for (int i = 0; i < method_.restarts; ++i) {
    restarts[i].number = i;
    restarts[i].weights = initial_weights(standardisation, random.of_episode(i), searches && i > 0);
  }
  const auto share = [&](double fraction) { return static_cast<int>(fraction * method_.episodes); };
  if (searches) {
    gym_.iterate("imitation", 1, {restarts[0].weights}, [&](int /*once*/) { pretrain(restarts[0].weights); });
    run_round(restarts,
              {.episodes = share(0.2),
               .tied = true,
               .coarse = true,
               .first_rate = 2,
               .last_rate = 0.3,
               .validation_episodes = 1024},
              6);
    run_round(restarts, {.episodes = share(0.1), .tied = true, .last_rate = 0.1, .validation_episodes = 2048},
              4);
    run_round(restarts, {.episodes = share(0.3), .last_rate = 0.1, .checkpoints = 2}, 2);
    run_round(restarts, {.episodes = share(0.4), .first_rate = 0.4, .checkpoints = 4}, 1);
  } else {
    run_round(restarts, {.episodes = method_.episodes, .checkpoints = 10}, 1);
  }
  if (restarts[0].cost == infinity) throw std::runtime_error("no validation episode has a finite cost");
  return {std::move(restarts[0].weights), std::move(curve_)};
}

}  // namespace filterbench::neural
