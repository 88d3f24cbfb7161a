#include "c_source.hpp"

#include <sstream>

#include "filterbench/c_export.hpp"

namespace filterbench::neural {
namespace {

/// Names are the user's text, which must not end the comment that holds them.
std::string listed(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
  std::ranges::replace_if(
      text,
      [](unsigned char letter) {
        return std::isalnum(letter) == 0 &&
               !std::string_view("_[](),.- ").contains(static_cast<char>(letter));
      },
      '_');
  return text.empty() ? "none, so it may be NULL" : text;
}

std::string braced(std::span<const double> values) {
  std::string text;
  for (const double value : values) text += (text.empty() ? "{" : ", ") + c_literal(value);
  return text + "}";
}

class SourceWriter {
 public:
  SourceWriter(const ControlLaw& law, std::span<const double> weights)
      : law_(law),
        features_(law.features()),
        layout_(law.layout()),
        system_(features_.system().description()),
        declared_(dynamic_cast<const FeaturesInC*>(&features_.system())),
        weights_(weights) {
    if (features_.kind() == Features::Kind::declared && declared_ == nullptr) {
      throw std::invalid_argument(
          "its inputs are the system's own features, which are compiled; derive the system from Exportable "
          R"((c_export.hpp), or train with "features": "moments")");
    }
  }

  std::string write(const std::string& function) && {
    write_opening(function);
    write_constants();
    out_ << "  double features[INPUTS] = {0}, hidden[HIDDEN], outputs[OUTPUTS];\n"
         << "  (void)known;\n"
         << "  if (step < 0 || step >= STEPS || "
         << (components() > 0 ? "components != " + std::to_string(components()) : "components < 1")
         << ") return -1;\n";
    write_features();
    out_ << network;
    law_.is_discrete() ? write_choice() : write_squashing();
    out_ << "}\n";
    return std::move(out_).str();
  }

 private:
  [[nodiscard]] bool is_raw() const { return features_.kind() == Features::Kind::raw; }

  /// How many the function insists on, or 0. Merging several on a rotation would need its algebra too.
  [[nodiscard]] int components() const {
    return is_raw() ? features_.components() : system_.states.is_curved() ? 1 : 0;
  }

  void write_opening(const std::string& function) {
    out_ << "/* A policy trained by filterbench. It is C99, keeps no state and needs only the maths "
            "library.\n *\n"
         << " * The belief is a Gaussian mixture over these states: " << listed(system_.states.names) << ".\n"
         << " * A Kalman filter's is one component of weight 1. Particles are components whose covariances "
            "are 0.\n *\n"
         << (system_.states.is_curved() ? " * A rotation is its rotation vector, of length at most pi, and "
                                          "its covariance is about its own axes.\n *\n"
                                        : "")
         << " *   step         from 0 to " << layout_.steps - 1
         << "; the belief is that after this step's observation\n"
         << " *   components   "
         << (components() > 0 ? "must be " + std::to_string(components()) : "at least 1") << "\n"
         << " *   weights      [components], which sum to 1\n"
         << " *   means        [components][states]\n"
         << " *   covariances  [components][states][states]\n"
         << " *   known        the known inputs: " << listed(system_.known) << "\n"
         << " *   controls     receives " << listed(system_.controls.names) << "\n *\n"
         << " * Returns " << (law_.is_discrete() ? "the action's number, from 0" : "0")
         << "; or -1, with the controls unchanged, if an argument is out of range or a feature is not "
            "finite.\n"
         << " */\n#include <math.h>\n\n"
         << "int " << function << "(int step, int components, const double *weights, const double *means,\n"
         << "    const double *covariances, const double *known, double *controls) {\n";
  }

  void write_constants() {
    out_ << "  enum { STEPS = " << layout_.steps << ", STATES = " << system_.states.size()
         << ", CONTROLS = " << system_.controls.size() << ", INPUTS = " << layout_.inputs
         << ", HIDDEN = " << layout_.hidden << ", OUTPUTS = " << layout_.outputs << " };\n"
         << "  static const double offset[INPUTS] = " << braced(weights_.first(layout_.inputs)) << ";\n"
         << "  static const double scale[INPUTS] = "
         << braced(weights_.subspan(layout_.scales(), layout_.inputs)) << ";\n"
         << "  /* A row for each unit: its weights, then its bias. */\n";
    write_layer("first[STEPS][HIDDEN][INPUTS + 1]", &Layout::first_layer, layout_.hidden, layout_.inputs + 1);
    write_layer("second[STEPS][OUTPUTS][HIDDEN + 1]", &Layout::second_layer, layout_.outputs,
                layout_.hidden + 1);
  }

  void write_layer(const char* declarator, auto start, int units, int length) {
    out_ << "  static const double " << declarator << " = {\n";
    for (int step = 0; step < layout_.steps; ++step) {
      for (int unit = 0; unit < units; ++unit) {
        out_ << (unit == 0 ? "    {" : "     ")
             << braced(weights_.subspan((layout_.*start)(step) + unit * length, length))
             << (unit + 1 == units ? "},\n" : ",\n");
      }
    }
    out_ << "  };\n";
  }

  void write_features() {
    if (!is_raw()) {
      const Periods periods = system_.states.periods;
      out_ << "\n  static const double period[STATES] = "
           << braced(std::vector<double>(periods.begin(), periods.end())) << ", turn = " << c_literal(2 * pi)
           << ";\n"
           << moments;
    }
    if (features_.kind() == Features::Kind::declared) return write_block(declared_->features_in_c());
    out_ << "\n  int next = 0;\n";
    if (is_raw()) {
      out_ << raw_features;
    } else {
      out_ << "  enum { HARMONICS = " << Features::harmonics << " };\n"
           << "  const double least_variance = " << c_literal(Features::least_variance) << ";\n"
           << moment_features;
    }
    out_ << "  for (int i = 0; next < INPUTS; ++i) features[next++] = known[i];\n";
  }

  void write_choice() {
    out_ << "\n  static const double actions[OUTPUTS][CONTROLS] = {\n";
    for (const auto& action : law_.bound().actions) out_ << "    " << braced(action) << ",\n";
    out_ << R"(  };
  int best = 0;
  for (int i = 1; i < OUTPUTS; ++i)
    if (outputs[i] > outputs[best]) best = i;
  for (int i = 0; i < CONTROLS; ++i) controls[i] = actions[best][i];
  return best;
)";
  }

  void write_squashing() {
    const char* target = features_.has_frame() ? "chosen" : "controls";
    out_ << "\n  static const double limit[CONTROLS] = " << braced(law_.bound().limits) << ";\n"
         << (features_.has_frame() ? "  double chosen[CONTROLS];\n" : "");
    const bool is_ball = law_.bound().shape == ControlBound::ball;
    if (is_ball)
      out_ << "  double squares = 1;\n  for (int i = 0; i < CONTROLS; ++i) squares += outputs[i] * "
              "outputs[i];\n";
    out_ << "  for (int i = 0; i < CONTROLS; ++i) " << target << "[i] = limit[i] * "
         << (is_ball ? "outputs[i] / sqrt(squares)" : "tanh(outputs[i])") << ";\n";
    if (features_.has_frame()) {
      write_block(declared_->frame_in_c());
      out_ << (is_ball ? projection_on_ball : projection_on_box);
    }
    out_ << "  return 0;\n";
  }

  void write_block(const std::vector<std::string>& lines) {
    out_ << "  {\n";
    for (const std::string& line : lines) out_ << "    " << line << "\n";
    out_ << "  }\n";
  }

  static constexpr const char* moments =
      R"(  /* The mean, then the covariance's lower triangle by rows. An angle's deviations are wrapped. */
  double moments[STATES + STATES * (STATES + 1) / 2] = {0};
  double *const covariance = moments + STATES;
  for (int i = 0; i < STATES; ++i) {
    const double rate = period[i] == 0 ? 0 : turn / period[i];
    double along = 0, across = 0;
    for (int c = 0; c < components; ++c) {
      const double mean = means[c * STATES + i], variance = covariances[(c * STATES + i) * STATES + i];
      const double length = components == 1 ? 1 : weights[c] * exp(-0.5 * rate * rate * variance);
      along += length * (rate == 0 ? mean : cos(rate * mean));
      across += length * sin(rate * mean);
    }
    moments[i] = rate == 0 ? along : atan2(across, along) / rate;
  }
  for (int c = 0; c < components; ++c) {
    double gap[STATES];
    for (int i = 0, entry = 0; i < STATES; ++i) {
      gap[i] = means[c * STATES + i] - moments[i];
      if (period[i] != 0) gap[i] = remainder(gap[i], period[i]);
      for (int j = 0; j <= i; ++j)
        covariance[entry++] += weights[c] * (covariances[(c * STATES + i) * STATES + j] + gap[i] * gap[j]);
    }
  }
)";

  static constexpr const char* moment_features = R"(  for (int i = 0; i < STATES; ++i) {
    for (int k = 1; k <= HARMONICS && period[i] != 0; ++k, next += 2) {
      const double rate = k * turn / period[i];
      for (int c = 0; c < components; ++c) {
        const double length = weights[c] * exp(-0.5 * rate * rate * covariances[(c * STATES + i) * STATES + i]);
        features[next] += length * cos(rate * means[c * STATES + i]);
        features[next + 1] += length * sin(rate * means[c * STATES + i]);
      }
    }
  }
  for (int i = 0; i < STATES; ++i) {
    if (period[i] != 0) continue;
    const double variance = covariance[i * (i + 3) / 2] + least_variance;
    features[next++] = moments[i];
    features[next++] = 0.5 * log(variance);
    for (int j = 0; j < STATES; ++j) {
      if (j >= i && period[j] == 0) continue;
      features[next++] = covariance[j < i ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i] /
                         sqrt(variance * (covariance[j * (j + 3) / 2] + least_variance));
    }
  }
)";

  static constexpr const char* raw_features = R"(  for (int c = 0; c < components; ++c) {
    features[next++] = weights[c];
    for (int i = 0; i < STATES; ++i) features[next++] = means[c * STATES + i];
    for (int i = 0; i < STATES; ++i)
      for (int j = 0; j <= i; ++j) features[next++] = covariances[(c * STATES + i) * STATES + j];
  }
)";

  static constexpr const char* network = R"(
  for (int i = 0; i < INPUTS; ++i) {
    features[i] = (features[i] - offset[i]) * scale[i];
    if (!isfinite(features[i])) return -1;
  }
  for (int unit = 0; unit < HIDDEN; ++unit) {
    double total = first[step][unit][INPUTS];
    for (int i = 0; i < INPUTS; ++i) total += first[step][unit][i] * features[i];
    hidden[unit] = tanh(total);
  }
  for (int unit = 0; unit < OUTPUTS; ++unit) {
    outputs[unit] = second[step][unit][HIDDEN];
    for (int i = 0; i < HIDDEN; ++i) outputs[unit] += second[step][unit][i] * hidden[i];
  }
)";

  // A frame may turn a control out of the bound, which the host would then enforce.
  static constexpr const char* projection_on_box =
      "  for (int i = 0; i < CONTROLS; ++i) controls[i] = fmax(-limit[i], fmin(limit[i], controls[i]));\n";
  static constexpr const char* projection_on_ball = R"(  squares = 0;
  for (int i = 0; i < CONTROLS; ++i) squares += limit[i] > 0 ? pow(controls[i] / limit[i], 2) : 0;
  for (int i = 0; i < CONTROLS; ++i) controls[i] = limit[i] > 0 ? controls[i] / sqrt(fmax(1, squares)) : 0;
)";

  const ControlLaw& law_;
  const Features& features_;
  const Layout& layout_;
  const Description& system_;
  const FeaturesInC* declared_;
  std::span<const double> weights_;
  std::ostringstream out_;
};

}  // namespace

std::string c_source(const ControlLaw& law, std::span<const double> weights, const std::string& function) {
  return SourceWriter(law, weights).write(function);
}

}  // namespace filterbench::neural
