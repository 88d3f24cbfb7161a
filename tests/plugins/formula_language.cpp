// Vectors, indices, rotations, tables and covariances in typed systems.

#include "support/rotations.hpp"
#include "support/typed_systems.hpp"

namespace filterbench::testing {
namespace {

using Reals = std::vector<double>;

/// Like `typed`, for any states.
Json typed_over(const Json& states, const Json& changes) {
  Json system = R"({"type": "equations", "next": 0, "observe": 0, "Q": {"diagonal": 0}, "R": {"diagonal": 1},
                    "prior": {"diagonal": 1}})"_j;
  system["states"] = states;
  system.update(changes);
  return system;
}

std::string fault_over(const Json& states, const Json& changes) {
  return refusal({{"systems", Json::array({typed_over(states, changes)})},
                  {"filters", {"ekf"}},
                  {"episodes", 1},
                  {"steps", 1}});
}

Reals values_of(const Map& map, int outputs, const Reals& point, const Step& step = {}) {
  Reals all = linearisation(map, outputs, point, step);
  all.resize(outputs);
  return all;
}

Reals observed(const Json& system, const Reals& point) {
  const Rig rig(system);
  return values_of(rig.system->observation(), rig.system->description().channels.size(), point);
}

/// The Jacobian against differences of the values, and the pull-back against differences of the Jacobian.
void check_derivatives(const Map& map, int outputs, const Reals& point, const Step& step = {}) {
  constexpr double h = 1e-6;
  const auto n = static_cast<int>(point.size());
  const Reals here = linearisation(map, outputs, point, step);
  Buffer x(n, 1), out(outputs * (1 + n), 1);
  const Block input = x.tracked(), result = out.tracked();
  for (int j = 0; j < n; ++j) input(j, 0) = point[j];
  for (int i = 0; i < result.rows; ++i) result.adjoints()(i, 0) = std::cos(i);
  map.pull_back(step, input, result.row_range(0, outputs), result.row_range(outputs, outputs * n));
  for (int j = 0; j < n; ++j) {
    Reals up = point, down = point;
    up[j] += h, down[j] -= h;
    const Reals above = linearisation(map, outputs, up, step),
                below = linearisation(map, outputs, down, step);
    double contraction = 0;
    for (int i = 0; i < result.rows; ++i) {
      const double slope = (above[i] - below[i]) / (2 * h);
      if (i < outputs) CHECK_NEAR(here[outputs + i * n + j], slope, 1e-7);
      contraction += std::cos(i) * slope;
    }
    CHECK_NEAR(input.adjoints()(j, 0), contraction, 1e-6);
  }
}

TEST_CASE("a diagonal stands for any covariance, and is never expanded") {
  const Rig plain(R"({"type": "linear-gaussian", "F": [[1, 0], [0, 1]], "H": [[1, 0]], "Q": {"diagonal": 3},
                      "R": {"diagonal": [2]}, "prior": {"mean": 5, "covariance": {"diagonal": [1, 4]}}})"_j);
  const Rig formulas(typed_over({"a", "b"}, R"({"Q": {"diagonal": "3*dt"}, "R": {"diagonal": [2]},
                      "prior": {"mean": 5, "covariance": {"diagonal": {"b": 4, "a": 1}}}})"_j));
  for (const Rig* rig : {&plain, &formulas}) {
    const Gaussian& prior = rig->system->description().prior[0];
    CHECK(prior.mean == Reals{5, 5});
    CHECK(prior.covariance.values == Reals{1, 4});
    CHECK(rig->system->process_noise(1)[0].covariance.is_diagonal());
    CHECK(rig->system->process_noise(1)[0].covariance.dense().values == Reals{3, 0, 0, 3});
  }
  CHECK(formulas.system->process_noise(2)[0].covariance.dense().values == Reals{6, 0, 0, 6});
  CHECK_CONTAINS(fault_in(R"({"Q": {"diagonal": [1, "-dt"]}})"_j),
                 "/Q/diagonal: is not a covariance: it has a negative");
  CHECK_CONTAINS(fault_in(R"({"Q": {"diagonal": [1]}})"_j), "has 1 formulas but needs 2");
  CHECK_CONTAINS(fault_in(R"({"Q": {"diag": 1}})"_j), R"({"diagonal": ...})");
  CHECK_CONTAINS(fault_in(R"({"Q": 1})"_j), R"(for independent states write {"diagonal")");
}

TEST_CASE("a filter's model may replace a whole Gaussian with a diagonal, or change one entry") {
  Json scenario = R"({"episodes": 1, "steps": 1, "measures": ["covariance-trace"], "filters": [
      {"type": "ekf", "model": {"prior": {"diagonal": 1}, "next": {"b": "3*b"}}}]})"_j;
  scenario["systems"] = Json::array({typed_over({"a", "b"}, R"({"next": {"a": "2*a", "b": "b"},
      "prior": {"mean": 1, "covariance": {"diagonal": 5}}})"_j)});
  CHECK_NEAR(Run(scenario).mean("ekf", "covariance-trace"), 4 + 9, 1e-12);
}

TEST_CASE("a covariance that was rounded to five digits is repaired, and no other") {
  const Json rounded = R"([[3.0864e-07, 1.8519e-05], [1.8518e-05, 0.0011111]])"_j;
  const Json scaled = R"([["3.0864e-07*dt^4", "1.8519e-05*dt^3"], ["1.8519e-05*dt^3", "0.0011111*dt^2"]])"_j;
  const Json plain{{"type", "linear-gaussian"}, {"F", {{1, 0}, {0, 1}}}, {"Q", rounded}};
  for (const Json& system : {plain, typed({{"Q", rounded}}), typed({{"Q", scaled}})}) {
    const Rig rig(system);
    CHECK(rig.system->process_noise(1)[0].covariance.dense()(0, 0) == 3.0864e-07);
    const Matrix q = rig.system->process_noise(3)[0].covariance.dense();
    CHECK(q(0, 1) == q(1, 0));
    CHECK_NEAR(q(0, 1) / std::sqrt(q(0, 0) * q(1, 1)), 1, 1e-12);
  }
  CHECK_CONTAINS(fault_in(R"({"Q": [[1, 1.001], [1.001, 1]]})"_j), "not positive semidefinite");
  CHECK_CONTAINS(fault_in(R"({"Q": [[1, 0.501], [0.5, 1]]})"_j), "not symmetric");
}

TEST_CASE("a covariance that depends on the state is checked as far as it can be") {
  const auto fault = [](const char* q) { return fault_over({"a", "b", "c"}, {{"Q", Json::parse(q)}}); };
  CHECK(fault(R"([["1 + a^2", "(a*b)*c/1e3", 0], ["a*(b*c)/1e3", 1, 0], [0, 0, 1]])").empty());
  CHECK_CONTAINS(fault(R"([[1, "a", 0], ["b", 1, 0], [0, 0, 1]])"), "not symmetric");
  CHECK_CONTAINS(fault(R"([["a^2", 0, 0], [0, 1, 2], [0, 2, 1]])"), "not positive semidefinite");
  CHECK_CONTAINS(fault(R"({"diagonal": ["a^2", -1, 1]})"), "negative variance");
}

const Json typed_lorenz96 =
    R"({"type": "equations", "states": ["x[n]"], "constants": {"n": 40}, "dt": 0.05, "substeps": 1,
    "drift": {"x[i]": "(x[i+1] - x[i-2])*x[i-1] - x[i] + 8"}, "Q": {"diagonal": 0}, "observe": "x[::2]",
    "R": {"diagonal": 1}, "prior": {"mean": {"x": 0, "x[0]": 1}, "covariance": {"diagonal": 0.001}}})"_j;

TEST_CASE("indexed states give Lorenz-96") {
  const Rig formulas(typed_lorenz96), compiled("lorenz96");
  const Description& system = formulas.system->description();
  CHECK(system.states.names[39] == "x[39]");
  CHECK(system.prior[0].mean == compiled.system->description().prior[0].mean);
  Reals x(40);
  for (int i = 0; i < 40; ++i) x[i] = 3 + 4 * std::sin(i * i);
  CHECK(largest_gap(linearisation(formulas.system->transition(), 40, x, {.dt = 0.05}),
                    linearisation(compiled.system->transition(), 40, x, {.dt = 0.05})) < 1e-12);
  REQUIRE(system.channels.size() == 20);
  CHECK(values_of(formulas.system->observation(), 20, x)[7] == x[14]);
}

TEST_CASE("a typed system may have 10,000 states, but no Jacobian of them") {
  Json large = typed_lorenz96;
  large["constants"]["n"] = 10000;
  const Rig rig(large), ring("lorenz96");
  CHECK(rig.system->description().prior[0].covariance.values.size() == 10000);
  Reals pattern(40);  // a state that repeats every 40 moves as the ring of 40 does
  for (int i = 0; i < 40; ++i) pattern[i] = 3 + 4 * std::sin(i * i);
  Buffer x(10000, 1), next(10000, 1);
  for (int i = 0; i < 10000; ++i) x.block()(i, 0) = pattern[i % 40];
  rig.system->transition().evaluate({.dt = 0.05}, x.block(), next.block(), {});
  const Reals exact = values_of(ring.system->transition(), 40, pattern, {.dt = 0.05});
  for (const int i : {0, 1, 5017, 9999}) CHECK_NEAR(next.block()(i, 0), exact[i % 40], 1e-12);
  CHECK_THROWS_WITH(rig.system->observation().evaluate({}, x.block(), next.block(), next.block()),
                    "a Jacobian of 5000 x 10000 is past the limit of a million entries; use a filter that "
                    "needs none, such as enkf or etkf");
  CHECK_CONTAINS(fault_over({"x[10001]"}, Json::object()), "needs a length from 1 to 10000");
}

TEST_CASE("a parameter may be a list, an object or one formula") {
  for (const char* next :
       {R"(["v[0]", "v[1]", "-p[0]", "-p[1]", 7])", R"(["v", "-p", 7])", R"("[v, -p, 7]")",
        R"({"s": 7, "v": "-p", "p[j]": "v[j]"})", R"({"s": 7, "v": ["-p[0]", "-p[-1]"], "p": "v"})",
        R"({"s": 7, "v[i]": "-p[i+4]", "p[0:1]": "v[:1]", "p[i]": "v[1]/i"})"}) {
    INFO(std::string(next));
    const Rig rig(typed_over({"p[2]", "v[2]", "s"}, {{"next", Json::parse(next)}}));
    CHECK(values_of(rig.system->transition(), 5, {1, 2, 3, 4, 5}) == Reals{3, 4, -1, -2, 7});
  }
  const Rig rig(typed_over(
      {"x[4]"},
      R"json({"controls": ["u[2]"], "max_control": {"u": 3, "u[1]": 4}, "known": {"b[2]": "[t, k]", "c": 1},
      "channels": ["y[2]", "range[m]"], "observe": {"y[i]": "x[2*i + 1]", "range[m]": "norm(x[:2] - b)"}, "angles": ["y"],
      "scored_states": ["x[1]", "x[3]"], "units": {"x[2]": "s", "x": "m", "y": "rad"}})json"_j));
  const Description& system = rig.system->description();
  CHECK(system.channels.names == std::vector<std::string>{"y[0]", "y[1]", "range[m]"});
  CHECK(system.known == std::vector<std::string>{"b[0]", "b[1]", "c"});
  CHECK(system.bound.limits == Reals{3, 4});
  CHECK(system.channels.periods[1].length == 2 * pi);
  CHECK(system.states.units == std::vector<std::string>{"m", "m", "s", "m"});
  CHECK(Rig(typed_over({"x[2]"}, R"({"observe": {"gps": "x", "sum": "x[0] + x[1]"}})"_j))
            .system->description()
            .channels.names == std::vector<std::string>{"gps[0]", "gps[1]", "sum"});
}

TEST_CASE("vectors have arithmetic, products and sums") {
  const Json system = typed_over({"v[3]", "s"}, R"json({"constants": {"g": [0, "-c", 2], "c": 1},
      "observe": ["s*v/[1, 2, 4] + 1", "cross(v, g)", "dot(v, g)", "norm(v)", "sum(v^2)", "max(v, 2.5)", "g[s]", "v[s + 2]"]})json"_j);
  CHECK(observed(system, {2, 3, 6, 2}) == Reals{5, 4, 4, 12, -4, -2, 9, 7, 49, 2.5, 3, 6, 2, 3});
  check_derivatives(Rig(system).system->observation(), 14, {2, 3, 6, 2});
}

TEST_CASE("mistakes with vectors and indices are refused with a remedy") {
  const auto fault = [](const char* changes) { return fault_over({"x[3]", "s"}, Json::parse(changes)); };
  CHECK_CONTAINS(fault(R"({"observe": "x[3]"})"),
                 "character 3: there is no entry 3; the indices of a vector of 3 run from 0 to 2");
  CHECK_CONTAINS(fault(R"({"observe": "x + [1, 2]"})"), "character 3: '+' needs vectors of one length");
  CHECK_CONTAINS(fault(R"({"observe": "x[0.5]"})"), "needs a whole number");
  CHECK_CONTAINS(fault(R"({"observe": "x[2:1]"})"), "must run upward");
  CHECK_CONTAINS(fault(R"({"observe": "x[1"})"), "expected an operator or ']'");
  CHECK_CONTAINS(fault(R"({"observe": "s[0]"})"), "a number has no entries");
  CHECK_CONTAINS(fault(R"json({"observe": "x(1)"})json"), "write x[0]");
  CHECK_CONTAINS(fault(R"({"next": {"x": "x[i]", "s": 0}})"), "a key names an index");
  CHECK_CONTAINS(fault(R"({"next": {"x": "x"}})"), "/next: has no entry for 's'");
  CHECK_CONTAINS(fault(R"({"next": {"z": 0}})"), "/next/z: 'z' is not a state; choose from x, s");
  CHECK_CONTAINS(fault(R"({"next": {"x": 0, "x[i]": 1, "s": 0}})"), "gives 'x[0]', and so does");
  CHECK_CONTAINS(fault(R"({"next": {"x[s]": 0, "s": 0}})"), "'s' is taken");
  CHECK_CONTAINS(fault(R"({"next": {"x[i]": "x", "s": 0}})"),
                 "is a vector of 3 but needs 1 number, for 'x[0]'");
  CHECK_CONTAINS(fault(R"({"constants": {"A": [[1, 0], [0, 1]]}})"),
                 "must be a formula or a list of formulas");
  CHECK_CONTAINS(fault(R"({"units": {"z": "m"}})"), "/units/z: 'z' is not a state");
}

TEST_CASE("rotations agree with Eigen's, and have their derivatives at the identity and near a half turn") {
  const Rig rig(
      typed_over({"q", "w[3]"}, R"json({"rotations": ["q"], "next": {"q": "q*rotation(w*dt)", "w": "w"},
      "observe": ["rotate(inverse(q), [1, 2, 3])", "rotation_vector(inverse(q)*euler(roll(q), pitch(q), yaw(q)))"]})json"_j));
  CHECK(rig.system->description().states.rotations == std::vector{0});
  const Eigen::Vector3d axis(2.0 / 7, -3.0 / 7, 6.0 / 7);
  for (const double angle : {0.0, 0.05, 1.0, pi - 1e-4}) {
    for (const double rate : {0.0, 0.3}) {
      CAPTURE(angle);
      const Eigen::Vector3d v = angle * axis, w(0, rate, 2 * rate);
      const Reals point{v[0], v[1], v[2], w[0], w[1], w[2]};
      const Eigen::AngleAxisd moved(turn_by(v) * turn_by(w));
      const Eigen::Vector3d next = moved.angle() * moved.axis(),
                            seen = turn_by(v).inverse() * Eigen::Vector3d(1, 2, 3);
      CHECK(largest_gap(values_of(rig.system->transition(), 6, point),
                        Reals{next[0], next[1], next[2], w[0], w[1], w[2]}) < 1e-13);
      CHECK(largest_gap(values_of(rig.system->observation(), 6, point),
                        Reals{seen[0], seen[1], seen[2], 0, 0, 0}) < 1e-13);
      check_derivatives(rig.system->transition(), 6, point);
      check_derivatives(rig.system->observation(), 6, point);
    }
  }
  const Eigen::Vector3d turned =
      turn_by({0, 0, 0.3}) * turn_by({0, 0.2, 0}) * turn_by({0.1, 0, 0}) * Eigen::Vector3d(1, 2, 3);
  CHECK(largest_gap(observed(typed({{"observe", "rotate(euler(0.1, 0.2, 0.3), [1, 2, 3])"},
                                    {"R", {{"diagonal", 1}}}}),
                             {0, 0}),
                    Reals{turned[0], turned[1], turned[2]}) < 1e-14);
}

TEST_CASE("a rotation's mean may be written in any way, and q and -q are one") {
  const auto keys = [](const Json& mean) {
    return Json{{"rotations", {"q"}},
                {"next", "q"},
                {"prior", {{"mean", mean}, {"covariance", {{"diagonal", 0.1}}}}}};
  };
  for (const char* mean : {"[1, 0, 0, 1]", R"({"q": [-0.70711, 0, 0, -0.70711]})", R"([0, 0, "pi/2"])",
                           R"json("euler(0, 0, pi/2)")json", R"json(["quaternion(2, 0, 0, 2)"])json"}) {
    const Rig rig(typed_over({"q"}, keys(Json::parse(mean))));
    CHECK(largest_gap(rig.system->description().prior[0].mean, Reals{0, 0, pi / 2}) < 1e-14);
  }
  const auto fault = [&](const char* key, const Json& value) {
    Json changes = keys(0);
    changes[key] = value;
    return fault_over({"q"}, changes);
  };
  CHECK_CONTAINS(fault_over({"q"}, keys({0, 0, 0, 0})), "is not a finite number");
  CHECK_CONTAINS(fault("next", "q + [0, 0, dt]"), "'+' takes numbers and vectors, not a rotation");
  CHECK_CONTAINS(fault("next", "q*[0, 0, dt]"), "rotate(q, v) turns a vector");
  CHECK_CONTAINS(fault("next", "[0, 0, dt]"), "'q' needs a rotation");
  CHECK_CONTAINS(fault("observe", "q[0]"), "a rotation has no entries");
  CHECK_CONTAINS(fault("observe", "q"), "is a rotation, where numbers are needed");
  CHECK_CONTAINS(fault("angles", {"q"}), "and so no angle");
}

TEST_CASE("a rotation's drift is its angular velocity in the body's frame") {
  const Rig rig(
      typed_over({"q"}, R"({"rotations": ["q"], "next": null, "drift": {"q": [1, -2, 2]}, "dt": 0.01})"_j));
  const Eigen::Vector3d start(0.5, 1, -0.3);
  const Eigen::AngleAxisd end(turn_by(start) * turn_by({3, -6, 6}));  // more than a whole turn
  const Eigen::Vector3d exact = end.angle() * end.axis();
  CHECK(largest_gap(values_of(rig.system->transition(), 3, {start[0], start[1], start[2]}, {.dt = 3}),
                    Reals{exact[0], exact[1], exact[2]}) < 1e-5);
}

Json with_table(const Json& table, const char* call) {
  return typed({{"tables", {{"f", table}}}, {"observe", call}});
}

TEST_CASE("tables interpolate, and extend or hold beyond their ends") {
  Json table = R"({"x": [4, 0, 1, 2, 7], "y": [5, 1, 3, 4, 2]})"_j;
  const auto at = [&](double x) {
    return linearisation(Rig(with_table(table, "f(a)")).system->observation(), 1, {x, 0});
  };
  CHECK(at(0.5) == Reals{2, 2, 0});
  CHECK(at(2) == Reals{4, 0.5, 0});
  CHECK(at(-1) == Reals{-1, 2, 0});
  CHECK(largest_gap(at(10), Reals{-1, -1, 0}) < 1e-15);
  CHECK(std::isnan(at(not_a_number)[0]));
  CHECK(observed(with_table(table, "f(3)"), {0, 0}) == Reals{4.5});
  table["outside"] = "hold";
  CHECK(at(-1) == Reals{1, 0, 0});
  CHECK(at(10) == Reals{2, 0, 0});
  table["interpolation"] = "cubic";  // against SciPy's PchipInterpolator
  CHECK(largest_gap(at(0.25), Reals{1.6015625, 2.3020833333333335, 0}) < 1e-12);
  CHECK(largest_gap(at(3), Reals{4.673076923076923, 0.5769230769230769, 0}) < 1e-12);
  CHECK(largest_gap(at(6), Reals{3.6222222222222222, -1.3333333333333333, 0}) < 1e-12);
  table["outside"] = "extend";
  CHECK(largest_gap(at(-2), Reals{-4, 2.5, 0}) < 1e-12);
}

TEST_CASE("a table in two dimensions reproduces a bilinear function in every lane") {
  const auto exact = [](double x, double y) { return 1 + 2 * x - y + 3 * x * y; };
  Json table = R"({"x": [0, 0.5, 2], "y": [-1, 0, 0.25, 1, 3, 4], "z": []})"_j;
  for (const double x : table["x"]) {
    Json& row = table["z"].emplace_back();
    for (const double y : table["y"]) row.push_back(exact(x, y));
  }
  for (const char* interpolation : {"linear", "cubic"}) {
    table["interpolation"] = interpolation;
    const Rig rig(with_table(table, "f(a, b)"));
    Buffer points(2, 300), values(1, 300);
    const Block x = points.block();
    for (int c = 0; c < x.columns; ++c) x(0, c) = 1 + 2 * std::sin(c), x(1, c) = 1.5 + 3 * std::cos(c * c);
    rig.system->observation().evaluate({}, x, values.block(), {});
    for (int c = 0; c < x.columns; ++c) CHECK_NEAR(values.block()(0, c), exact(x(0, c), x(1, c)), 1e-12);
  }
  table["z"][1][3] = 0;
  check_derivatives(Rig(with_table(table, "f(a, b)")).system->observation(), 1, {0.7, 0.6});
}

TEST_CASE("tables are read from files as people save them") {
  const Scratch folder;
  const std::string file = folder.path("table.csv");
  for (const char* text : {"soc,volts\n0,3\n0.5,3.5\n1,4.5\n", "1,4.5\r\n0.5,3.5\r\n0,3\r\n",
                           "Cell A, 25 degrees\n\nsoc;volts\n-;V\n0;3\n0,5;3,5\n1;4,5\n"}) {
    folder.write("table.csv", text);
    CHECK(observed(with_table(file, "f(a)"), {0.75, 0}) == Reals{4});
  }
  for (const char* text :
       {",10,20\n0,1,2\n1,3,8\n", "soc/T;10;20\n0;1;2\n1;3;8\n", "s,T,v\n0,10,1\n1,10,3\n0,20,2\n1,20,8\n"}) {
    folder.write("table.csv", text);
    CHECK(observed(with_table(file, "f(a, b)"), {0.5, 15}) == Reals{3.5});
  }
  CHECK(observed(with_table({{"file", file}, {"x", "T"}, {"y", "s"}, {"z", "v"}}, "f(a, b)"), {20, 0}) ==
        Reals{2});
  const auto fault = [](const Json& table) { return fault_in({{"tables", {{"f", table}}}}); };
  CHECK_CONTAINS(fault({{"file", file}, {"x", "s"}, {"y", "v"}}), "/tables/f: has two values at x = 0");
  CHECK_CONTAINS(fault({{"file", file}, {"x", "s"}, {"y", "volts"}}), "has no column 'volts'");
  CHECK_CONTAINS(fault(R"({"x": [0, 1], "y": [1]})"_j), "/tables/f/y: has 1 numbers but needs 2");
  folder.write("table.csv", "soc,volts\n0,\n0.5,3.5\n1,4.5\n");
  CHECK_CONTAINS(fault(file), "line 2: column 'volts' is empty");
  folder.write("table.csv", "soc,volts\n,3\n0.5,3.5\n1,4.5\n");
  CHECK_CONTAINS(fault(file), "line 2: column 'soc' is empty");
  folder.write("table.csv", ",10,20\nNaN,1,2\n0.5,2,4\n1,3,8\n");
  CHECK_CONTAINS(fault(file), "line 2: column 'column 1' is empty");
  folder.write("table.csv", "F (V),soc\n3,0\n3.5,0.5\n4.5,1\n");
  CHECK_CONTAINS(fault(file), R"js("x": "soc", "y": "F (V)"})js");
  CHECK(observed(with_table({{"file", file}, {"x", "soc"}, {"y", "F (V)"}}, "f(a)"), {0.75, 0}) == Reals{4});
  folder.write("table.csv", "soc,volts\n0%,3\n10%,3.5\n100%,4.5\n");
  CHECK_CONTAINS(fault(file), "is a percentage; write 10% as 0.1");
  CHECK_CONTAINS(fault(R"({"x": [0, "10%"], "y": [1, 2]})"_j), "write 10% as 0.1");
}

TEST_CASE("a rotation cannot be labelled in degrees") {
  Json turning =
      R"({"states": ["a", "b"], "rotations": ["b"], "Q": 0, "prior": {"diagonal": 1}, "units": {"b": "deg"}})"_j;
  CHECK_CONTAINS(fault_in(turning), R"(/units/b: is a rotation, which is always in "rad")");
  turning["units"] = {{"a", "deg"}, {"b", "rad"}};
  CHECK(Rig(typed(turning)).system->description().states.units[3] == "rad");
}

TEST_CASE("quadratic drag has a slope at rest") {
  for (const auto& [text, slope] : {std::pair{"a*hypot(a, b)", 0.0},
                                    {"a - 0.3*exp(b)*hypot(a, b)*a/2", 1.0},
                                    {"a*(2 - dt*norm([a, b]))", 2.0},
                                    {"hypot(a, b)^3", 0.0},
                                    {"a*sqrt(abs(a))", 0.0}}) {
    INFO(std::string(text));
    const Rig rig(typed({{"observe", text}}));
    CHECK(linearisation(rig.system->observation(), 1, {0, 0}) == Reals{0, slope, 0});
    check_derivatives(rig.system->observation(), 1, {0.4, -0.3});
  }
  check_derivatives(Rig(typed({{"observe", "a*hypot(a, b)"}})).system->observation(), 1, {0, 0.5});
  CHECK(std::isnan(
      linearisation(Rig(typed({{"observe", "(1 + a)*hypot(a, b)"}})).system->observation(), 1, {0, 0})[1]));
  const Rig falling(typed(R"json({"next": null, "drift": ["-a*hypot(a, b)", "-b*hypot(a, b)"]})json"_j));
  CHECK(largest_gap(linearisation(falling.system->transition(), 2, {0, 0}), Reals{0, 0, 1, 0, 0, 1}) < 1e-15);
}

}  // namespace
}  // namespace filterbench::testing
