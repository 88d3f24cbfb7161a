#pragma once

#include <unistd.h>

#include <cerrno>
#include <span>
#include <string_view>
#include <utility>

namespace filterbench::host {

/// An open file or socket, closed with this object.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }

  /// Both transfer every byte, or return false.
  [[nodiscard]] bool write_all(std::string_view bytes) const { return transfer(::write, std::span(bytes)); }
  [[nodiscard]] bool read_all(std::span<char> bytes) const { return transfer(::read, bytes); }

 private:
  [[nodiscard]] bool transfer(auto call, auto bytes) const {
    while (!bytes.empty()) {
      const ssize_t done = call(number_, bytes.data(), bytes.size());
      if (done < 0 && errno == EINTR) continue;
      if (done <= 0) return false;
      bytes = bytes.subspan(done);
    }
    return true;
  }

  int number_;
};

}  // namespace filterbench::host
