#pragma once

#include <fmt/format.h>
#include <unistd.h>

namespace filterbench::host {

/// Says at once what has been done with a file, since the run may not live to its end. On a terminal it takes
/// the place of the line of progress.
template <class... Values>
void notify(fmt::format_string<Values...> text, Values&&... values) {
  fmt::print(stderr, "{}{}\n", isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "",
             fmt::format(text, std::forward<Values>(values)...));
}

}  // namespace filterbench::host
