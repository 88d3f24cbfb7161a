#include "child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <bit>
#include <csignal>
#include <cstring>
#include <fstream>
#include <vector>

#include "clocks.hpp"

namespace filterbench::host {
namespace {

struct MessageHeader {
  std::uint64_t size;
  double cpu_seconds;  ///< of the child, since it started
  std::uint32_t kind, has_threads;
};
using HeaderBytes = std::array<char, sizeof(MessageHeader)>;

bool write_message(const Descriptor& socket, const Reply& message) {
  const auto header = std::bit_cast<HeaderBytes>(MessageHeader{message.text.size(), message.cpu_seconds,
                                                               static_cast<std::uint32_t>(message.kind),
                                                               message.has_threads ? 1U : 0U});
  return socket.write_all({header.data(), header.size()}) && socket.write_all(message.text);
}

std::optional<Reply> read_message(const Descriptor& socket) {
  HeaderBytes bytes;
  if (!socket.read_all(bytes)) return std::nullopt;
  const auto header = std::bit_cast<MessageHeader>(bytes);
  Reply message{.kind = static_cast<Reply::Kind>(header.kind),
                .text = std::string(header.size, '\0'),
                .cpu_seconds = header.cpu_seconds,
                .has_threads = header.has_threads != 0};
  return socket.read_all(message.text) ? std::optional(std::move(message)) : std::nullopt;
}

/// The limit comes on top of what the program needs to start.
void limit_memory(double megabytes) {
  std::ifstream sizes("/proc/self/statm");
  rlim_t data_pages = 0;
  for (int field = 0; field < 6; ++field) sizes >> data_pages;
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  limit.rlim_cur =
      std::min(limit.rlim_cur, data_pages * getpagesize() + static_cast<rlim_t>(1e6 * megabytes));
  setrlimit(RLIMIT_DATA, &limit);
  std::ofstream("/proc/self/oom_score_adj") << 1000;  // if the machine runs out, the child goes first
}

Reply answer(const Service& service, const std::string& request, const Limits& limits) {
  try {
    return {Reply::answered, service(request)};
  } catch (const std::bad_alloc&) {
    return {Reply::threw, fmt::format("it ran out of memory; --memory-limit is {} MB", limits.megabytes)};
  } catch (const std::exception& error) {
    return {Reply::threw, *error.what() != '\0' ? error.what() : "it threw an exception"};
  } catch (...) {
    return {Reply::threw, "it threw something that is not a std::exception"};
  }
}

void require_of_system(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "a worker could not be started");
}

Heartbeat* map_heartbeat(const Descriptor& file) {
  void* shared = mmap(nullptr, sizeof(Heartbeat), PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
  require_of_system(shared != MAP_FAILED);
  return static_cast<Heartbeat*>(shared);
}

pid_t spawn(std::vector<std::string> words, std::initializer_list<int> inherited) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int file : inherited) posix_spawn_file_actions_adddup2(&actions, file, file);
  pid_t id = 0;
  const int error = posix_spawn(&id, worker_program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  require_of_system(error == 0);
  return id;
}

}  // namespace

void serve_parent(std::span<const std::string> arguments, const Service& service) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (arguments.size() != 4 || std::to_string(getppid()) != arguments[0])
    throw std::invalid_argument("a worker is started by filterbench itself");
  prctl(PR_SET_NAME, "filterbench");
  const Descriptor socket(std::stoi(arguments[1]));
  fcntl(socket.number(), F_SETFD, FD_CLOEXEC);
  own_heartbeat = map_heartbeat(Descriptor(std::stoi(arguments[2])));
  const Limits limits{.megabytes = std::stod(arguments[3])};
  limit_memory(limits.megabytes);
  output_of_run = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // what a plugin prints must not end up in the tables
  setenv("OMP_NUM_THREADS", "1", 0);   // each core has its worker already; the BLAS libraries read this too
  while (const auto request = read_message(socket)) {
    Reply reply = answer(service, request->text, limits);
    reply.cpu_seconds = process_cpu_seconds();
    reply.has_threads = other_threads_have_run();
    std::fflush(stdout);
    if (!write_message(socket, reply)) break;
  }
  _exit(0);
}

Child::Child(const Limits& limits, const char* service) : limits_(limits) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  std::array<int, 2> ends{};
  require_of_system(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  socket_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]), page(memfd_create("heartbeat", MFD_CLOEXEC));
  require_of_system(page.is_open() && ftruncate(page.number(), sizeof(Heartbeat)) == 0);
  heartbeat_ = new (map_heartbeat(page)) Heartbeat{};
  std::fflush(nullptr);  // so that what the child prints comes after what has been printed here
  id_ = spawn({"filterbench", "worker", service, std::to_string(getpid()), std::to_string(far_end.number()),
               std::to_string(page.number()), fmt::to_string(limits.megabytes)},
              {far_end.number(), page.number()});
}

Child::~Child() {
  if (id_ > 0) cause_of_death();
  munmap(heartbeat_, sizeof(Heartbeat));
}

void Child::send(std::string_view request) {
  if (requests_++ == 0) looked_ = Clock::now();
  write_message(socket_, {.text = std::string(request)});  // if the child is dead, `reply` finds out
}

double Child::running_seconds() const {
  clockid_t clock{};
  if (clock_getcpuclockid(id_, &clock) != 0) return 0;
  return std::max(0.0, seconds_on(clock) - reported_cpu_seconds_);
}

std::optional<Reply> Child::reply(double cpu_seconds) {
  if (requests_ == 0) return std::nullopt;
  const auto now = Clock::now();
  // A long gap means that the whole run was suspended, which is not the child's fault.
  const double passed =
      std::min(1.0, std::chrono::duration<double>(now - std::exchange(looked_, now)).count());
  busy_seconds_ += passed;
  silent_seconds_ = heartbeat_->beat.exchange(false) ? 0 : silent_seconds_ + passed;
  if (cpu_seconds > limits_.seconds)
    return Reply{Reply::overdue,
                 fmt::format("it passed the --time-limit of {} s of CPU time", limits_.seconds)};
  if (std::exchange(readable_, false)) return receive();
  if (silent_seconds_ <= limits_.stall_seconds) return std::nullopt;
  return Reply{Reply::overdue,
               fmt::format("it hung: no step ended within the --stall-limit of {} s", limits_.stall_seconds)};
}

Reply Child::receive() {
  --requests_;
  silent_seconds_ = 0;
  auto message = read_message(socket_);
  if (!message) return {Reply::died, cause_of_death()};
  message->wall_seconds = std::exchange(busy_seconds_, 0);
  message->cpu_seconds -= std::exchange(reported_cpu_seconds_, message->cpu_seconds);
  return std::move(*message);
}

std::string Child::cause_of_death() {
  int status = 0;
  kill(id_, SIGKILL);  // no effect on one that is dying already
  waitpid(std::exchange(id_, 0), &status, 0);
  if (WIFEXITED(status)) return fmt::format("it ended its process, with status {}", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGKILL)
    return "it was killed (SIGKILL), perhaps because the machine ran out of memory";
  return fmt::format("it crashed: {} (signal {})", strsignal(WTERMSIG(status)), WTERMSIG(status));
}

void Child::wait_for_any(std::span<Child* const> children) {
  std::vector<pollfd> sockets;
  for (const Child* child : children) sockets.push_back({child->socket_.number(), POLLIN, 0});
  poll(sockets.data(), sockets.size(), 100);
  for (std::size_t i = 0; i < sockets.size(); ++i) children[i]->readable_ = sockets[i].revents != 0;
}

Reply Child::ask(std::string_view request, const std::function<void(double)>& watch, double earlier_seconds) {
  for (send(request);;) {
    wait_for_any(std::array{this});
    if (auto answer = reply(earlier_seconds + running_seconds())) return std::move(*answer);
    if (watch) watch(heartbeat_->fraction_done);
  }
}

}  // namespace filterbench::host
