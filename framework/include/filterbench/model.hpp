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
// A model may also define, in the same way, `process_variances` and `observation_variances`, which are added
// to its noises, and `features` and `frame`, for `System::feature_map` and `control_frame`.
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
  bool observes_controls = false;  ///< `observe` reads the controls that led to the step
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
template <class Formula, int States, int Controls, int Outputs, bool has_jacobian = true>
class DerivedMap final : public Map {
 public:
  explicit DerivedMap(Formula formula) : formula_(formula) {}

  void evaluate(const Step& step, ConstBlock x, Block value, Block jacobian) const override {
    if (!jacobian.empty()) {
      if constexpr (has_jacobian) linearise(step, x, value, jacobian);
      return;
    }
    const auto constant = [](Pack number, int /*input*/) { return number; };
    run<Pack>(step, x, value.rows, constant, [&](Cursor at, Cursor, const auto& out) {
      store_rows(at, value, Size<Outputs>{value.rows}, out);
    });
  }

  void pull_back(const Step& step, ConstBlock x, Block value, Block jacobian) const override {
    for (int first = 0; first < x.rows + Size<Controls>{step.controls.rows}; first += input_chunk) {
      if (jacobian.empty()) pull_back_part<0>(step, x, value, jacobian, first, 0);
      for (int first_state = 0; first_state < x.rows && !jacobian.empty(); first_state += state_chunk) {
        if constexpr (has_jacobian) pull_back_part<state_chunk>(step, x, value, jacobian, first, first_state);
      }
    }
  }

 private:
  // How many directions one evaluation differentiates along.
  static constexpr bool is_small = has_jacobian && States != dynamic && Controls != dynamic && States <= 6;
  static constexpr int state_chunk = is_small ? States : 4, input_chunk = is_small ? States + Controls : 2;
  using Sensitive = Dual<Pack, input_chunk>;

  void linearise(const Step& step, ConstBlock x, Block value, Block jacobian) const {
    using Number = Dual<Pack, state_chunk>;
    const Size<States> n{x.rows};
    for (int chunk = 0; chunk < n; chunk += state_chunk) {
      const auto first = [&] { return is_small ? 0 : chunk; };  // a constant lets the compiler fold the seeds
      const auto variable = [&](Pack number, int input) {
        return Number(number, input < n ? input - first() : -1);
      };
      run<Number>(step, x, value.rows, variable, [&](Cursor at, Cursor, const auto& out) {
        for (int i = 0; i < std::ssize(out); ++i) {
          at.store(value, i, out[i].value);
          for (int j = 0; j < state_chunk && first() + j < n; ++j)
            at.store(jacobian, i * n + first() + j, out[i].slope[j]);
        }
      });
    }
  }

  /// Differentiates sum(adjoint * output) along one chunk of the inputs. The outputs are `Columns` of the
  /// Jacobian's columns and, with the first of them, the value.
  template <int Columns>
  void pull_back_part(const Step& step, ConstBlock x, Block value, Block jacobian, int first_input,
                      int first_column) const {
    using Number = Dual<Sensitive, Columns>;
    const Size<States> n{x.rows};
    const Size<Controls> controls{step.controls.rows};
    const auto from = [&] { return is_small ? 0 : first_input; };
    const auto column = [&] { return is_small ? 0 : first_column; };
    const auto variable = [&](Pack number, int input) {
      return Number(Sensitive(number, input - from()), input < n ? input - column() : -1);
    };
    run<Number>(step, x, value.rows, variable, [&](Cursor at, Cursor input, const auto& out) {
      Sensitive total = 0.0;
      for (int i = 0; i < std::ssize(out); ++i) {
        if (column() == 0) total += out[i].value * at.load(value.adjoints(), i);
        for (int j = 0; j < Columns && column() + j < n; ++j)
          total += out[i].slope[j] * at.load(jacobian.adjoints(), i * n + column() + j);
      }
      for (int k = 0; k < input_chunk && from() + k < n + controls; ++k) {
        if (from() + k < n) {
          at.add(x.adjoints(), from() + k, total.slope[k]);
        } else if (step.controls.adjoint != nullptr) {
          input.add(step.controls.adjoints(), from() + k - n, total.slope[k]);
        }
      }
    });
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
  [[nodiscard]] const Map* feature_map() const final { return features_.get(); }
  [[nodiscard]] const Map* control_frame() const final { return frame_.get(); }
  [[nodiscard]] CovarianceMap process_covariance() const override { return {process_variances_.get()}; }
  [[nodiscard]] CovarianceMap observation_covariance() const override {
    return {observation_variances_.get()};
  }

 protected:
  explicit Model(Description description) : System(std::move(description)) {
    constexpr Sizes fixed = Derived::sizes;
    const auto next = [this](const auto& at, auto x) { static_cast<const Derived*>(this)->next(at, x); };
    const auto observe = [this](const auto& at, auto y) {
      static_cast<const Derived*>(this)->observe(at, y);
    };
    transition_ =
        std::make_unique<DerivedMap<decltype(next), fixed.states, fixed.controls, fixed.states>>(next);
    constexpr int observed_controls = fixed.observes_controls ? fixed.controls : 0;
    observation_ =
        std::make_unique<DerivedMap<decltype(observe), fixed.states, observed_controls, fixed.channels>>(
            observe);

    if constexpr (requires { &Derived::template process_variances<Pack>; }) {
      process_variances_ =
          map_without_jacobian<fixed.states, fixed.controls, fixed.states>([this](const auto& at, auto out) {
            static_cast<const Derived*>(this)->process_variances(at, out);
          });
    }
    if constexpr (requires { &Derived::template observation_variances<Pack>; }) {
      observation_variances_ = map_without_jacobian<fixed.states, fixed.controls, fixed.channels>(
          [this](const auto& at, auto out) {
            static_cast<const Derived*>(this)->observation_variances(at, out);
          });
    }

    constexpr int moments = fixed.states == dynamic ? dynamic : fixed.states + triangle(fixed.states);
    if constexpr (requires { &Derived::template features<Pack>; }) {
      features_ = map_without_jacobian<moments, 0, dynamic>(
          [this](const auto& at, auto out) { static_cast<const Derived*>(this)->features(at, out); });
    }
    if constexpr (requires { &Derived::template frame<Pack>; }) {
      frame_ = map_without_jacobian<moments, fixed.controls, fixed.controls>(
          [this](const auto& at, auto u) { static_cast<const Derived*>(this)->frame(at, u); });
    }
  }

 private:
  template <int States, int Controls, int Outputs, class Formula>
  static std::unique_ptr<const Map> map_without_jacobian(Formula formula) {
    return std::make_unique<DerivedMap<Formula, States, Controls, Outputs, false>>(formula);
  }

  std::unique_ptr<const Map> transition_, observation_, process_variances_, observation_variances_, features_,
      frame_;
};

}  // namespace filterbench
