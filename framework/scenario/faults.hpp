// Bad input. Faults are collected, so that one message lists them all.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace filterbench::host {

/// Ends the program with status 2.
struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A JSON pointer into the scenario as it was written.
class Place {
 public:
  [[nodiscard]] Place operator/(const std::string& key) const;
  [[nodiscard]] Place operator/(std::size_t index) const { return *this / std::to_string(index); }
  [[nodiscard]] const std::string& pointer() const { return pointer_; }

  /// From here on, a path that reaches `from` continues at `to`, where a sweep wrote that value.
  void redirect(const Place& from, const Place& to) { redirects_[from.pointer_] = to.pointer_; }

  void serialize(auto& archive) { archive(pointer_, redirects_); }

 private:
  std::string pointer_;
  std::map<std::string, std::string> redirects_;
};

class Faults {
 public:
  void add(const Place& place, const std::string& problem);
  /// Counts repeats too, so a caller can tell whether its own checks failed.
  [[nodiscard]] int count() const { return count_; }
  /// Throws `BadInput` if there are any. Each line starts with `source`.
  void raise(const std::string& source) const;

  struct Fault {
    std::string pointer, problem;
    bool operator==(const Fault&) const = default;
  };
  [[nodiscard]] std::span<const Fault> all() const { return faults_; }
  void add(const Fault& fault);

  /// Something that the user should know but that does not stop the run.
  std::vector<std::string> notes;
  bool has_exception = false;  ///< a plugin has thrown, which is no mere refusal

  void serialize(auto& archive) { archive(notes, has_exception, faults_, count_); }

 private:
  std::vector<Fault> faults_;
  int count_ = 0;
};

/// "did you mean 'x'?" for the nearest known word, or the list of them if none is near.
std::string suggest(const std::string& word, std::span<const std::string> known);

}  // namespace filterbench::host
