#include "encoding.hpp"

#include <iconv.h>

#include <cstdint>

namespace filterbench::host {

bool is_encoding(const std::string& name) { return !name.empty() && to_utf8("", name).has_value(); }

std::optional<std::string> to_utf8(std::string bytes, const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  std::string text(3 * bytes.size(), '\0');  // as the one byte of a euro sign needs
  char *from = bytes.data(), *to = text.data();
  std::size_t unread = bytes.size(), room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  return unread == 0 ? std::optional(std::move(text)) : std::nullopt;
}

}  // namespace filterbench::host
