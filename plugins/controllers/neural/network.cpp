#include "network.hpp"

namespace filterbench::neural {
namespace {

void affine(const double* weights, ConstBlock in, Block out) {
  sweep(in.columns, [&](Cursor at) {
    const double* row = weights;
    for (int unit = 0; unit < out.rows; ++unit, row += in.rows + 1) {
      Pack total = row[in.rows];
      for (int i = 0; i < in.rows; ++i) total += row[i] * at.load(in, i);
      at.store(out, unit, total);
    }
  });
}

/// The two transposed products: adds to any adjoints of `in` and to the gradient of the weights.
void pull_back_affine(const double* weights, double* gradient, ConstBlock in, ConstBlock out) {
  const ConstBlock adjoints = out.adjoints();
  const int length = in.rows + 1;
  sweep(in.adjoint != nullptr ? in.columns : 0, [&](Cursor at) {
    for (int i = 0; i < in.rows; ++i) {
      Pack total = 0.0;
      for (int unit = 0; unit < out.rows; ++unit)
        total += weights[unit * length + i] * at.load(adjoints, unit);
      at.add(in.adjoints(), i, total);
    }
  });
  for (int unit = 0; unit < out.rows; ++unit, gradient += length) {
    for (int i = 0; i < in.rows; ++i)
      gradient[i] += sum_columns(
          in.columns, [&](int c) { return Cursor{c}.load(adjoints, unit) * Cursor{c}.load(in, i); });
    gradient[in.rows] += sum_columns(in.columns, [&](int c) { return Cursor{c}.load(adjoints, unit); });
  }
}

}  // namespace

template <Pass pass>
void Network::standardise(ConstBlock features, Block inputs) const {
  for (int i = 0; i < features.rows; ++i) {
    const double offset = weights_[i], scale = weights_[layout_.scales() + i];
    sweep<pass, 4>(features.columns,
                   [&](auto at) { at.store(inputs, i, (at.load(features, i) - offset) * scale); });
  }
}

void Network::evaluate(int step, ConstBlock features, Block outputs) {
  const Block inputs = inputs_.shape(layout_.inputs, features.columns),
              hidden = hidden_.shape(layout_.hidden, features.columns);
  standardise<forward>(features, inputs);
  affine(&weights_[layout_.first_layer(step)], inputs, hidden);
  sweep(hidden.columns, [&](Cursor at) {
    for (int unit = 0; unit < hidden.rows; ++unit) at.store(hidden, unit, tanh(at.load(hidden, unit)));
  });
  affine(&weights_[layout_.second_layer(step)], hidden, outputs);
}

void Network::pull_back(int step, ConstBlock features, ConstBlock outputs) {
  const bool to_features = features.adjoint != nullptr;
  const Block inputs = to_features ? inputs_.tracked() : inputs_.block(), hidden = hidden_.tracked();
  const std::size_t first = layout_.first_layer(step), second = layout_.second_layer(step);
  pull_back_affine(&weights_[second], &gradient_[second], hidden, outputs);
  sweep(hidden.columns, [&](Cursor at) {
    for (int unit = 0; unit < hidden.rows; ++unit)
      at.store(hidden.adjoints(), unit,
               at.load(hidden.adjoints(), unit) * (1.0 - square(at.load(hidden, unit))));
  });
  pull_back_affine(&weights_[first], &gradient_[first], inputs, hidden);
  if (to_features) standardise<backward>(features, inputs);
}

}  // namespace filterbench::neural
