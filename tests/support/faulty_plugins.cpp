// Plugins that wrap a sound one, and fail or do worse on request.
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <list>
#include <thread>

#include "filterbench/filter.hpp"
#include "filterbench/learner.hpp"
#include "filterbench/plugin.hpp"

extern "C" const char* word_from_afar();

namespace filterbench {
namespace {

/// Keeps this thread busy for some CPU time.
void burn(double seconds) {
  const auto used = [] {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
  };
  for (const double end = used() + seconds; used() < end;) {
  }
}

/// In a process that was forked after its first call, this would wait for ever for the pool's threads.
void count_in_parallel() {
#ifdef _OPENMP
  int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
  threads = 1;
  if (threads != 2) throw std::runtime_error("OpenMP gave no second thread");
#endif
}

class Wrapper : public Filter {
 public:
  explicit Wrapper(const Arguments& arguments) : inner_(arguments.filter("filter")) {}
  explicit Wrapper(std::unique_ptr<Filter> inner) : inner_(std::move(inner)) {}

  [[nodiscard]] FilterTraits traits() const override { return inner_->traits(); }
  void start(int episodes, Random random) override { inner_->start(episodes, random); }
  void predict(const Step& step, Random random) override { inner_->predict(step, random); }
  void update(const Step& step, const Observation& y, Random random, Block log_likelihood) override {
    inner_->update(step, y, random, log_likelihood);
  }
  [[nodiscard]] Belief belief() override { return inner_->belief(); }
  void innovations(const Step& step, const Observation& y, const Innovations& out) override {
    inner_->innovations(step, y, out);
  }

 private:
  std::unique_ptr<Filter> inner_;
};

class Saboteur : public Wrapper {
 public:
  static Declaration declare() {
    return {"saboteur",
            "",
            "",
            {{"filter", Type::filter, R"("ekf")", ""},
             {"fault", Type::text, R"("segfault")", "",
              one_of({"throw", "segfault", "abort", "exit", "kill", "hang", "dawdle", "toil", "delegate",
                      "fork", "hoard", "print", "openmp", "command", "stall"})},
             {"reads", Type::text, optional, "A file or folder that it might read"},
             {"step", Type::integer, "1", "From when, or for a stall how often; -1 for the constructor"}}};
  }

  explicit Saboteur(const Arguments& arguments)
      : Wrapper(arguments), fault_(arguments.text("fault")), step_(arguments.integer("step")) {
    if (step_ < 0) strike();
  }

  void predict(const Step& step, Random random) override {
    if (fault_ == "stall") {
      if (step.index > 0 && step.index % step_ == 0) burn(4e-4);
      return Wrapper::predict(step, random);
    }
    if (step.index >= step_ && !std::filesystem::exists("truce")) strike();
    Wrapper::predict(step, random);
  }

 private:
  void strike() {
    if (fault_ == "throw") throw 42;
    if (fault_ == "segfault") std::raise(SIGSEGV);
    if (fault_ == "abort") std::abort();
    if (fault_ == "exit") _exit(0);
    if (fault_ == "kill") std::raise(SIGKILL);
    if (fault_ == "dawdle") usleep(20000);
    if (fault_ == "print")
      std::puts(("chatter of the " + std::string(word_from_afar()) + " library").c_str());
    if (fault_ == "toil") burn(0.02);
    if (fault_ == "delegate") std::thread(burn, 0.02).join();
    if (fault_ == "fork" && fork() == 0) burn(0.02), _exit(0);
    if (fault_ == "fork") wait(nullptr);
    if (fault_ == "openmp") count_in_parallel();
    if (fault_ == "command" && std::system("sh command") != 0) throw std::runtime_error("the command failed");
    while (fault_ == "hang") pause();
    while (fault_ == "hoard") hoard_.emplace_back(1 << 24, 'x');
  }

  std::string fault_;
  int step_;
  std::list<std::string> hoard_;
};

/// Is the one of its filters whose number stands in a file.
class Chooser : public Wrapper {
 public:
  static Declaration declare() {
    return {"chooser",
            "",
            "",
            {{"filters", Type::filters, required, ""},
             {"choice", Type::file, required, ""},
             {"remark", Type::text, optional, ""}}};
  }

  explicit Chooser(const Arguments& arguments) : Wrapper(chosen(arguments)) {}

 private:
  static std::unique_ptr<Filter> chosen(const Arguments& arguments) {
    std::size_t number = 0;
    std::ifstream(arguments.text("choice")) >> number;
    return std::move(arguments.filters("filters").at(number));
  }
};

/// Reports a spoilt copy of a mixture, and wastes time.
class Handicapped : public Wrapper {
 public:
  static Declaration declare() {
    return {"handicapped",
            "",
            "",
            {{"filter", Type::filter, R"("gsf")", ""},
             {"slowdown", Type::number, "0", "Extra time, as a fraction"},
             {"bias", Type::number, "0", "Added to the first state, in standard deviations"},
             {"variance", Type::number, "1", "Multiplies the first state's"},
             {"failures", Type::flag, "false", "Whether the first episode of each batch fails"}}};
  }

  explicit Handicapped(const Arguments& arguments)
      : Wrapper(arguments),
        slowdown_(arguments.number("slowdown")),
        bias_(arguments.number("bias")),
        variance_(arguments.number("variance")),
        failures_(arguments.flag("failures")) {}

  void predict(const Step& step, Random random) override {
    slowly([&] { Wrapper::predict(step, random); });
  }
  void update(const Step& step, const Observation& y, Random random, Block log_likelihood) override {
    slowly([&] { Wrapper::update(step, y, random, log_likelihood); });
  }

  [[nodiscard]] Belief belief() override {
    Belief spoilt = Wrapper::belief();
    if (bias_ == 0 && variance_ == 1 && !failures_) return spoilt;
    const Mixture& mixture = spoilt.mixture;
    spoilt.mixture.data = copy_.assign(mixture.data);
    sweep(mixture.data.columns, [&](Cursor at) {
      at.add(mixture.means(), 0, bias_ * sqrt(at.load(mixture.factors(), 0)));
      at.store(mixture.factors(), 0, variance_ * at.load(mixture.factors(), 0));
    });
    if (failures_) mixture.means()(0, 0) = not_a_number;
    return spoilt;
  }

 private:
  /// The debt is paid in lumps, so that reading the clock adds nothing to it.
  void slowly(auto work) {
    const auto start = Clock::now();
    work();
    const auto end = Clock::now();
    debt_ += slowdown_ * std::min<Seconds>(end - start, Seconds(1e-4));  // a longer one was interrupted
    if (debt_ < Seconds(5e-6)) return;
    while (Clock::now() - end < debt_) {
    }
    debt_ = {};
  }

  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;
  double slowdown_, bias_, variance_;
  bool failures_;
  Seconds debt_{};
  Buffer copy_;
};

/// Learns one constant control by plain descent, knows nothing of checkpoints, and prints a mark for each
/// gradient that is computed. Each takes 2 ms, and it is killed at the 30th unless there is a truce.
class Apprentice : public Controller, public Learner {
 public:
  static Declaration declare() {
    Declaration declared{"apprentice", "", "", common_parameters()};
    declared.parameters.push_back({"cost", Type::measure, R"("renyi2")", ""});
    declared.parameters.push_back({"reads", Type::text, optional, "A file or folder that it might read"});
    return declared;
  }

  explicit Apprentice(const Arguments& arguments) { cost_.push_back({arguments.measure("cost")}); }

  [[nodiscard]] Learner* learner() override { return this; }
  PolicyShape prepare(int /*steps*/, const Belief& /*prior*/) override { return {{}, 1}; }
  std::vector<CostTerm> take_cost() override { return std::move(cost_); }

  Policy train(Gym& gym, Random /*random*/) override {
    std::vector weights{0.1}, gradient{0.0};
    for (int batch = 0; batch < 40; ++batch) {
      if (batch == 30 && !std::filesystem::exists("truce")) std::raise(SIGKILL);
      gym.gradient(weights, 8 * batch, 8, gradient);
      weights[0] -= 0.01 * gradient[0];
    }
    return {weights, {}};
  }

  void use(std::span<const double> weights, std::span<double> gradient) override {
    control_ = weights[0], gradient_ = gradient;
    if (!gradient.empty()) burn(0.002), std::fputc('#', stderr);
  }

  void decide(const Step& /*step*/, const Belief& /*belief*/, Random /*random*/, Block controls) override {
    fill(controls, control_);
  }

  void pull_back(const Step& /*step*/, const Mixture& /*belief*/, Block controls) override {
    for (int e = 0; e < controls.columns; ++e) gradient_[0] += controls.adjoints()(0, e);
  }

 private:
  std::vector<CostTerm> cost_;
  double control_ = 0;
  std::span<double> gradient_;
};

}  // namespace
}  // namespace filterbench

FILTERBENCH_LIBRARY(filterbench::plugin<filterbench::Saboteur>(),
                    filterbench::plugin<filterbench::Handicapped>(),
                    filterbench::plugin<filterbench::Chooser>(),
                    filterbench::plugin<filterbench::Apprentice>())
