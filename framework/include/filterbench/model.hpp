// Write f and h once, generic in the scalar; `Model` derives their vector form, their Jacobians and the
// second derivatives that training needs.
//
//   struct Drift : Model<Drift> {
//     static constexpr Sizes sizes{.states = 1, .channels = 1, .controls = 1};
//     explicit Drift(const Arguments&) : Model({.states = {{"x"}}, ...}) {}
//
//     template <class T>
//     void next(const Point<T>& at, std::span<T> x) const { x[0] = at.x[0] + at.u[0]; }
//     template <class T>
//     void observe(const Point<T>& at, std::span<T> y) const { y[0] = sin(at.x[0]); }
//   };
//
// A T holds several points at once, so branch with `select(plain(a) < 0.0, b, c)` instead of `if`.
#pragma once

#include <memory>
#include <span>

#include "filterbench/algebra/dual.hpp"
#include "filterbench/algebra/small.hpp"
#include "filterbench/system.hpp"

namespace filterbench {

/// Fixed sizes make small models several times faster. They must agree with the description.
struct Sizes {
  int states = dynamic, channels = dynamic, controls = dynamic;
};

/// The arguments of f or h.
template <class T>
struct Point {
  std::span<const T> x, u;
  const Step& step;
  int input_column;

  [[nodiscard]] Pack known(int index) const { return Pack::load(&step.known(index, input_column)); }
};

/// The `Map` of a generic `Formula(point, outputs)`.
template <class Formula, int States, int Controls, int Outputs>
class DerivedMap final : public Map {
 public:
  explicit DerivedMap(Formula formula) : formula_(formula) {}

  void evaluate(const Step& step, ConstBlock x, Block value, Block jacobian) const override {
    if (jacobian.empty()) {
      const auto constant = [](Pack number, int /*input*/) { return number; };
      run<Pack>(step, x, value.rows, constant, [&](Cursor at, Cursor, const auto& out) {
        store_rows(at, value, Size<Outputs>{value.rows}, out);
      });
      return;
    }
    using Number = Dual<Pack, state_chunk>;
    const Size<States> n{x.rows};
    for (int first = 0; first < n; first += state_chunk) {
      const auto variable = [&](Pack number, int input) {
        return Number(number, input < n ? input - first : -1);
      };
      run<Number>(step, x, value.rows, variable, [&](Cursor at, Cursor, const auto& out) {
        for (int i = 0; i < std::ssize(out); ++i) {
          at.store(value, i, out[i].value);
          for (int j = 0; j < state_chunk && first + j < n; ++j)
            at.store(jacobian, i * n + first + j, out[i].slope[j]);
        }
      });
    }
  }

  void pull_back(const Step& step, ConstBlock x, Block value, Block jacobian) const override {
    const int inputs = Size<States>{x.rows} + Size<Controls>{step.controls.rows};
    for (int first = 0; first < inputs; first += input_chunk) {
      pull_back_inputs(step, x, value, jacobian, first);
    }
  }

 private:
  // How many directions one evaluation differentiates along.
  static constexpr bool is_small = States != dynamic && Controls != dynamic && States <= 6;
  static constexpr int state_chunk = is_small ? States : 4, input_chunk = is_small ? States + Controls : 2;
  using Sensitive = Dual<Pack, input_chunk>;

  /// Differentiates sum(adjoint * output) over both outputs, along the inputs from `first` on.
  void pull_back_inputs(const Step& step, ConstBlock x, Block value, Block jacobian, int first) const {
    using Number = Dual<Sensitive, state_chunk>;
    const Size<States> n{x.rows};
    const Size<Controls> controls{step.controls.rows};
    for (int first_state = 0; first_state < (jacobian.empty() ? 1 : n); first_state += state_chunk) {
      const int from = is_small ? 0 : first, from_state = is_small ? 0 : first_state;
      const auto variable = [&](Pack number, int input) {
        return Number(Sensitive(number, input - from), input < n ? input - from_state : -1);
      };
      run<Number>(step, x, value.rows, variable, [&](Cursor at, Cursor input, const auto& out) {
        Sensitive total = 0.0;
        for (int i = 0; i < std::ssize(out); ++i) {
          if (from_state == 0) total += out[i].value * at.load(value.adjoints(), i);
          for (int j = 0; j < state_chunk && from_state + j < n && !jacobian.empty(); ++j) {
            total += out[i].slope[j] * at.load(jacobian.adjoints(), i * n + from_state + j);
          }
        }
        for (int k = 0; k < input_chunk && from + k < n + controls; ++k) {
          if (from + k < n) {
            at.add(x.adjoints(), from + k, total.slope[k]);
          } else if (step.controls.adjoint != nullptr) {
            input.add(step.controls.adjoints(), from + k - n, total.slope[k]);
          }
        }
      });
    }
  }

  /// Evaluates the formula on every pack of columns. `lift(number, input)` makes a T of each input.
  template <class T>
  [[gnu::flatten]] void run(const Step& step, ConstBlock x, int outputs, auto lift, auto take) const {
    const Size<States> n{x.rows};
    const Size<Controls> p{step.controls.rows};
    auto state = small<T>(n);
    auto control = small<T>(p);
    auto out = small<T>(Size<Outputs>{outputs});
    const int input_width = padded(std::max(step.controls.columns, step.known.columns));
    Cursor input{0};
    for (Cursor at{0}; at.column < padded(x.columns); at.column += Pack::lanes) {
      for (int i = 0; i < n; ++i) state[i] = lift(at.load(x, i), i);
      for (int i = 0; i < p; ++i) control[i] = lift(input.load(step.controls, i), n + i);
      formula_(Point<T>{state, control, step, input.column}, std::span<T>(out));
      take(at, input, out);
      input.column = input.column + Pack::lanes < input_width ? input.column + Pack::lanes : 0;
    }
  }

  Formula formula_;
};

template <class Derived>
class Model : public System {
 public:
  static constexpr Sizes sizes{};

  [[nodiscard]] const Map& transition() const final { return *transition_; }
  [[nodiscard]] const Map& observation() const final { return *observation_; }

 protected:
  explicit Model(Description description) : System(std::move(description)) {
    constexpr Sizes fixed = Derived::sizes;
    const auto next = [this](const auto& at, auto x) { static_cast<const Derived*>(this)->next(at, x); };
    const auto observe = [this](const auto& at, auto y) {
      static_cast<const Derived*>(this)->observe(at, y);
    };
    transition_ =
        std::make_unique<DerivedMap<decltype(next), fixed.states, fixed.controls, fixed.states>>(next);
    observation_ = std::make_unique<DerivedMap<decltype(observe), fixed.states, 0, fixed.channels>>(observe);
  }

 private:
  std::unique_ptr<const Map> transition_, observation_;
};

}  // namespace filterbench
