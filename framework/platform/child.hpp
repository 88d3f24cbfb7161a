// A process that runs plugins' code, so that whatever the code does harms only that process.
//
// It is this program started afresh, as `filterbench worker SERVICE`, and shares nothing with its parent but
// a socket and a heartbeat. So a plugin may start threads or an interpreter in either.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "descriptor.hpp"
#include "heartbeat.hpp"
#include "limits.hpp"

namespace filterbench::host {

/// What a child runs. This name keeps its meaning if the file is replaced. Another program that links the
/// host names filterbench here.
inline std::filesystem::path worker_program = "/proc/self/exe";

/// The run's standard output. A child's own goes to standard error.
inline constinit int output_of_run = STDOUT_FILENO;

struct Reply {
  enum Kind : char { answered, threw, died, overdue };
  Kind kind = answered;
  std::string text;  ///< the answer, or else the cause of the failure
  double wall_seconds = 0, cpu_seconds = 0;
  bool has_threads = false;  ///< whether the child has ever run a second one

  [[nodiscard]] bool failed() const { return kind != answered; }
};

class Child {
 public:
  /// The child answers each request with the service of that name (cli/worker.cpp). It dies with this object,
  /// or with this process.
  Child(const Limits& limits, const char* service);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Requests may queue. After a failure the child is of no more use.
  void send(std::string_view request);
  /// The reply to the oldest request, if it has come or can no longer come. `cpu_seconds` is all that counts
  /// against the time limit so far.
  std::optional<Reply> reply(double cpu_seconds);

  /// Sends a request and waits for the reply. `watch` is told now and then what fraction of the work is done.
  /// `earlier_seconds` of the time limit have been used already.
  Reply ask(std::string_view request, const std::function<void(double)>& watch = {},
            double earlier_seconds = 0);

  /// The CPU time that it has used since its last reply.
  [[nodiscard]] double running_seconds() const;
  [[nodiscard]] const Heartbeat& heartbeat() const { return *heartbeat_; }

  /// Returns when one of them may have a reply, or after a moment.
  static void wait_for_any(std::span<Child* const> children);

 private:
  using Clock = std::chrono::steady_clock;

  Reply receive();
  std::string cause_of_death();

  Limits limits_;
  Heartbeat* heartbeat_;
  Descriptor socket_;
  pid_t id_ = 0;
  int requests_ = 0;
  bool readable_ = false;
  Clock::time_point looked_;
  double busy_seconds_ = 0, silent_seconds_ = 0, reported_cpu_seconds_ = 0;
};

using Service = std::function<std::string(const std::string& request)>;

/// The child's side. `arguments` are those that follow the service's name.
[[noreturn]] void serve_parent(std::span<const std::string> arguments, const Service& service);

}  // namespace filterbench::host
