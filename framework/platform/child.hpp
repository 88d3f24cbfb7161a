// A copy of this process that runs plugins' code, so that whatever the code does harms only the copy.
//
// It is forked, which is safe because this process never starts a thread: training runs in a child too. It
// therefore has exactly the plugins and data that were checked, even if their files have changed since.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "descriptor.hpp"
#include "heartbeat.hpp"
#include "limits.hpp"

namespace filterbench::host {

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
  using Service = std::function<std::string(const std::string& request)>;

  /// The child answers each request with `service`. It dies with this object, or with this process.
  Child(const Limits& limits, const Service& service);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Requests may queue. After a failure the child is of no more use.
  void send(std::string_view request);
  /// The reply to the oldest request, if it has come or can no longer come. `cpu_seconds` is all that counts
  /// against the time limit so far.
  std::optional<Reply> reply(double cpu_seconds);

  /// The CPU time that it has used since its last reply.
  [[nodiscard]] double running_seconds() const;
  [[nodiscard]] double fraction_done() const { return heartbeat_->fraction_done; }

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

/// Does one piece of work in a child. `watch` is told now and then what fraction of it is done.
/// `earlier_seconds` of the time limit have been used already.
Reply in_child(const Limits& limits, const std::function<std::string()>& work,
               const std::function<void(double)>& watch = {}, double earlier_seconds = 0);

/// Does `work` here, unless it kills a child that tries it first; then it returns the cause.
std::string guarded(const Limits& limits, const std::function<void()>& work);

}  // namespace filterbench::host
