#include "checkpoints.hpp"

#include <chrono>
#include <cstring>

#include "platform/clocks.hpp"
#include "registry/fingerprint.hpp"

namespace filterbench::host {
namespace {

/// A record is a key, the training's CPU seconds so far, and the values.
constexpr std::size_t key_size = 16, values_start = key_size + sizeof(double);
constexpr std::size_t most_answer_bytes = 256'000'000;
/// An answer that was quicker than this to compute is not worth its writing.
constexpr double least_seconds_per_byte = 1e-8;

std::size_t size_in_bytes(Gym::State state) {
  std::size_t size = 0;
  for (const auto values : state) size += values.size_bytes();
  return size;
}

double wall_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

Checkpoints::Checkpoints(std::filesystem::path folder, double interval)
    : folder_(std::move(folder)), interval_(interval) {
  if (folder_.empty()) return;
  create_directories(folder_);
  for (const auto& file : std::filesystem::directory_iterator(folder_)) {
    const std::size_t length = replay_journal(file, [&](int number, std::string_view bytes) {
      if (bytes.size() < values_start) return;
      double seconds = 0;
      std::memcpy(&seconds, &bytes[key_size], sizeof seconds);
      earlier_seconds_ = std::max(earlier_seconds_, seconds);
      Record& known = found_[std::string(bytes.substr(0, key_size))];
      if (number > known.number) known = {number, std::string(bytes.substr(values_start))};
    });
    if (file.path().filename() == "answers") answer_bytes_ = length;
  }
}

void Checkpoints::iterate(const std::string& name, int count, Gym::State state,
                          const std::function<void(int)>& body) {
  has_loops_ = true;
  if (const std::scoped_lock lock(mutex_); !loops_.insert(name).second)
    throw std::logic_error("two of its loops have the name '" + name + "'; give each its own");
  const std::string key = fingerprint(name);
  double due = wall_seconds() + interval_;
  for (int done = restore(key, state); done < count;) {
    body(done++);
    const double now = wall_seconds();
    if (folder_.empty() || (now < due && done < count)) continue;
    const auto draft = folder_ / (key + ".next");
    Journal(draft, 0).append(done, record_of(key, state));
    rename(draft, folder_ / key);
    due = now + std::max(interval_, 100 * (wall_seconds() - now));
  }
}

void Checkpoints::answer(const std::string& question, std::span<const double> weights, Gym::State answer,
                         const std::function<void()>& compute) {
  if (folder_.empty() || has_loops_) return compute();
  const std::string key = fingerprint(question + fingerprint(bytes_in(weights)));
  if (restore(key, answer) > 0) return;
  const double start = wall_seconds();
  compute();
  const std::size_t size = values_start + size_in_bytes(answer);
  if (wall_seconds() - start < least_seconds_per_byte * static_cast<double>(size)) return;
  const std::scoped_lock lock(mutex_);
  if (answer_bytes_ + size > most_answer_bytes) return;
  if (!answers_) answers_.emplace(folder_ / "answers", answer_bytes_);
  answers_->append(1, record_of(key, answer));
  answer_bytes_ += size;
}

int Checkpoints::restore(const std::string& key, Gym::State state) {
  const std::scoped_lock lock(mutex_);
  const auto found = found_.extract(key);
  if (!found || found.mapped().values.size() != size_in_bytes(state)) return 0;
  const char* next = found.mapped().values.data();
  for (const auto values : state) {
    std::copy_n(next, values.size_bytes(), reinterpret_cast<char*>(values.data()));
    next += values.size_bytes();
  }
  return found.mapped().number;
}

std::string Checkpoints::record_of(const std::string& key, Gym::State state) const {
  const double seconds = earlier_seconds_ + process_cpu_seconds();
  std::string record = key;
  record += bytes_in({&seconds, 1});
  for (const auto values : state) record += bytes_in(values);
  return record;
}

}  // namespace filterbench::host
