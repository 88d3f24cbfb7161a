#pragma once

#include <doctest/doctest.h>

#include "rig.hpp"

#define CHECK_NEAR(value, expected, tolerance)                \
  do {                                                        \
    const double found_value = (value);                       \
    CAPTURE(found_value);                                     \
    CHECK(std::abs(found_value - (expected)) <= (tolerance)); \
  } while (false)

#define CHECK_CONTAINS(text, part)                     \
  do {                                                 \
    const std::string& found_text = (text);            \
    CAPTURE(found_text);                               \
    CHECK(found_text.find(part) != std::string::npos); \
  } while (false)

namespace filterbench::testing {

inline Json operator""_j(const char* text, std::size_t size) { return Json::parse(text, text + size); }

}  // namespace filterbench::testing
