// A typed formula as messages quote it. Copies share its text, since one formula may give 10,000 entries.
#pragma once

#include <memory>

#include "filterbench/parameters.hpp"

namespace filterbench::equations {

class Quotation {
 public:
  /// For an entry that nobody typed.
  Quotation() = default;
  explicit Quotation(const Formula& typed)
      : typed_(std::make_shared<const Typed>(Typed{typed.place, typed.text})) {}

  [[nodiscard]] std::string place() const { return typed_ ? typed_->place : ""; }
  /// As in "drift/0: -x", with any remark.
  [[nodiscard]] std::string text() const {
    return typed_ ? typed_->place + ": " + typed_->text + remark_ : "";
  }

  /// `remark` must be a literal.
  [[nodiscard]] Quotation followed_by(const char* remark) const {
    Quotation copy = *this;
    copy.remark_ = remark;
    return copy;
  }

 private:
  struct Typed {
    std::string place, text;
  };

  std::shared_ptr<const Typed> typed_;
  const char* remark_ = "";
};

using Quotations = std::vector<Quotation>;

}  // namespace filterbench::equations
