// Something costly that many filters never use.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

namespace filterbench::equations {

/// Thread-safe.
template <class T>
class Lazy {
 public:
  explicit Lazy(std::function<std::unique_ptr<const T>()> make) : make_(std::move(make)) {}

  const T& operator*() const {
    std::call_once(made_, [&] { value_ = make_(); });
    return *value_;
  }
  const T* operator->() const { return &**this; }

 private:
  std::function<std::unique_ptr<const T>()> make_;
  mutable std::once_flag made_;
  mutable std::unique_ptr<const T> value_;
};

}  // namespace filterbench::equations
