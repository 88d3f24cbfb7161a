#include "matched.hpp"

#include "filterbench/term.hpp"

namespace filterbench::host {

ConstBlock ModelCoordinates::Rows::of(ConstBlock from) {
  if (from.empty() || sources.empty()) return from;
  const Block to = storage.shape(static_cast<int>(sources.size()), from.columns);
  for (int i = 0; i < to.rows; ++i) {
    sources[i] == ModelMatch::none ? fill(to.row_range(i, 1), 0)
                                   : copy(from.row_range(sources[i], 1), to.row_range(i, 1));
  }
  original = from;
  return latest = from.adjoint != nullptr ? storage.tracked() : to;
}

void ModelCoordinates::Rows::pull_back() {
  if (latest.adjoint == nullptr) return;
  sweep(latest.columns, [&](Cursor at) {
    for (int i = 0; i < latest.rows; ++i) {
      if (sources[i] != ModelMatch::none)
        at.add(original.adjoints(), sources[i], at.load(latest.adjoints(), i));
    }
  });
  latest = {};
}

ModelCoordinates::ModelCoordinates(const ModelMatch& match) {
  if (!match.has_same_states()) states_.sources = match.states;
  if (match.has_same_inputs()) return;
  channels_.sources = match.channels;
  controls_.sources = match.controls;
  known_.sources = match.known;
}

Step ModelCoordinates::of(Step step) {
  step.controls = controls_.of(step.controls);
  step.known = known_.of(step.known);
  return step;
}

std::span<const int> ModelCoordinates::channels_of(std::span<const int> present) {
  if (channels_.sources.empty()) return present;
  present_.clear();
  for (int c = 0; c < std::ssize(channels_.sources); ++c) {
    if (std::ranges::binary_search(present, channels_.sources[c])) present_.push_back(c);
  }
  return present_;
}

Observation ModelCoordinates::of(Observation y) {
  y.values = channels_.of(y.values);
  y.present = channels_of(y.present);
  return y;
}

Scene ModelCoordinates::of(Scene scene) {
  scene.truth = states_.of(scene.truth);
  scene.controls = controls_.of(scene.controls);
  if (!scene.step.controls.empty()) scene.step.controls = scene.controls;
  scene.step.known = known_.of(scene.step.known);
  scene.present = channels_of(scene.present);
  return scene;
}

void ModelCoordinates::pull_back() {
  for (Rows* rows : {&states_, &channels_, &controls_, &known_}) rows->pull_back();
}

void MatchedFilter::innovations(const Step& step, const Observation& y, const Innovations& out) {
  const Observation seen = model_.of(y);
  const int m = out.values.rows;
  const Innovations own = Innovations::in(innovations_, m, out.values.columns);
  filter_->innovations(model_.of(step), seen, own);
  const auto row_of = [&](int c) {
    return static_cast<int>(std::ranges::find(y.present, match_.channels[seen.present[c]]) -
                            y.present.begin());
  };
  for_each_entry(m, Entries::all, [&](int row, int c, int d) {
    const int i = row_of(c), j = row_of(d);
    copy(own.covariance.row_range(row, 1),
         out.covariance.row_range(lower(std::max(i, j), std::min(i, j)), 1));
    if (c == d) copy(own.values.row_range(c, 1), out.values.row_range(i, 1));
  });
  copy(own.rejected, out.rejected);
}

std::unique_ptr<Filter> matched(std::unique_ptr<Filter> filter, const ModelMatch& match,
                                const Arguments& arguments) {
  if (match.has_same_states() && match.has_same_inputs()) return filter;
  // A sheared grid has no transpose.
  arguments.require(
      filter->traits().form != Form::grid ||
          std::ranges::is_sorted(match.in_model(indices(static_cast<int>(match.states_in_model.size())))),
      "model", "must list a grid's states in the truth's order");
  return std::make_unique<MatchedFilter>(std::move(filter), match);
}

void MatchedController::decide(const Step& step, const Belief& belief, Random random, Block controls) {
  const Block own = controls_.shape(controls.rows, controls.columns);
  controller_->decide(model_.of(step), belief, random, own);
  for (int i = 0; i < own.rows; ++i) copy(own.row_range(i, 1), controls.row_range(places_[i], 1));
}

void MatchedController::pull_back(const Step& step, const Mixture& belief, Block controls) {
  controls_.shape(controls.rows, controls.columns);
  const Block own = controls_.tracked();
  for (int i = 0; i < own.rows; ++i) {
    copy(controls.row_range(places_[i], 1), own.row_range(i, 1));
    copy(controls.adjoints().row_range(places_[i], 1), own.adjoints().row_range(i, 1));
  }
  controller_->pull_back(model_.of(step), belief, own);
}

}  // namespace filterbench::host
