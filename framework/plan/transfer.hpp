// A plan and its parts as bytes, to pass between processes of one build.
//
// A plugin travels as its name and its library's fingerprint. What is held by a shared pointer, such as a
// log, travels once: a sender's later messages refer to it, so one receiver must read them all, in order.
#pragma once

#include <memory>
#include <string>

#include "registry/registry.hpp"

namespace filterbench::host {

class Sender {
 public:
  Sender();
  ~Sender();

  /// transfer.cpp lists the types.
  [[nodiscard]] std::string pack(const auto&... values) {
    (put(values), ...);
    return take();
  }

 private:
  template <class Value>
  void put(const Value& value);
  std::string take();

  struct Stream;
  std::unique_ptr<Stream> stream_;
};

class Receiver {
 public:
  /// Without a registry it loads each library as it is named, and throws if that has changed. The specs that
  /// it gives then refer to it.
  explicit Receiver(const Registry* registry = nullptr);
  ~Receiver();

  void unpack(std::string_view message, auto&... values) {
    start(message);
    (get(values), ...);
  }

 private:
  void start(std::string_view message);
  template <class Value>
  void get(Value& value);

  struct Stream;
  std::unique_ptr<Stream> stream_;
};

}  // namespace filterbench::host
