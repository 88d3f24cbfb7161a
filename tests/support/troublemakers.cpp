// Filters that wrap a sound one, and fail or do worse on request.
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <list>

#include "filterbench/filter.hpp"
#include "filterbench/plugin.hpp"

namespace filterbench {
namespace {

class Wrapper : public Filter {
 public:
  explicit Wrapper(const Arguments& arguments) : inner_(arguments.filter("filter")) {}

  [[nodiscard]] FilterTraits traits() const override { return inner_->traits(); }
  void start(int episodes, Random random) override { inner_->start(episodes, random); }
  void predict(const Step& step, Random random) override { inner_->predict(step, random); }
  void update(const Step& step, const Observation& y, Random random, Block log_likelihood) override {
    inner_->update(step, y, random, log_likelihood);
  }
  [[nodiscard]] Belief belief() override { return inner_->belief(); }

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
              one_of({"throw", "segfault", "abort", "exit", "kill", "hang", "dawdle", "hoard", "print"})},
             {"step", Type::integer, "1", "When; -1 for the constructor"}}};
  }

  explicit Saboteur(const Arguments& arguments)
      : Wrapper(arguments), fault_(arguments.text("fault")), step_(arguments.integer("step")) {
    if (step_ < 0) strike();
  }

  void predict(const Step& step, Random random) override {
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
    if (fault_ == "print") std::puts("chatter");
    while (fault_ == "hang") pause();
    while (fault_ == "hoard") hoard_.emplace_back(1 << 24, 'x');
  }

  std::string fault_;
  int step_;
  std::list<std::string> hoard_;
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

}  // namespace
}  // namespace filterbench

FILTERBENCH_LIBRARY(filterbench::plugin<filterbench::Saboteur>(),
                    filterbench::plugin<filterbench::Handicapped>())
