#include "document.hpp"

#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <set>
#include <sstream>

namespace filterbench::host {
namespace {

constexpr int deepest_nesting = 64;

/// Follows the parser, which by itself would let the last of two equal keys win.
class KeyWatcher {
 public:
  explicit KeyWatcher(Faults& faults) : faults_(faults) {}

  bool operator()(int depth, Json::parse_event_t event, const Json& parsed) {
    using Event = Json::parse_event_t;
    if (depth > deepest_nesting)
      throw BadInput(fmt::format("is nested more than {} levels deep", deepest_nesting));
    if (event == Event::object_start || event == Event::array_start) {
      levels_.emplace_back();
    } else if (event == Event::key) {
      levels_.back().key = parsed.get<std::string>();
      if (!levels_.back().keys.insert(levels_.back().key).second)
        faults_.add(place(), "is given twice; remove one");
    } else {
      if (event != Event::value) levels_.pop_back();
      if (!levels_.empty()) ++levels_.back().index;
    }
    return true;
  }

 private:
  struct Level {
    std::set<std::string> keys;
    std::string key;
    std::size_t index = 0;
  };

  [[nodiscard]] Place place() const {
    Place at;
    for (const Level& level : levels_) at = level.keys.empty() ? at / level.index : at / level.key;
    return at;
  }

  Faults& faults_;
  std::vector<Level> levels_;
};

/// Drops the library's "[json.exception...]" prefix.
std::string_view reason_of(const Json::exception& error) {
  const std::string_view what = error.what();
  return what.substr(what.find(']') + 2);
}

}  // namespace

std::string read_text(const std::filesystem::path& file) {
  const std::ifstream in(file, std::ios::binary);
  if (!in) throw BadInput(fmt::format("{}: cannot be read: {}", file.string(), std::strerror(errno)));
  if (is_directory(file)) throw BadInput(fmt::format("{}: is a folder; name a file", file.string()));
  std::ostringstream bytes;
  bytes << in.rdbuf();
  std::string text = std::move(bytes).str();
  if (text.find('\0') != std::string::npos)
    throw BadInput(fmt::format("{}: is not UTF-8 text; save it as UTF-8", file.string()));
  return text;
}

Json read_document(const std::filesystem::path& file, Faults& faults) {
  const std::string text = read_text(file);
  try {
    Json document = Json::parse(text, KeyWatcher(faults), true, /*ignore_comments=*/true);
    if (!document.is_object()) throw BadInput("must hold one JSON object, {...}");
    return document;
  } catch (const Json::exception& error) {
    throw BadInput(fmt::format("{}: is not valid JSON: {}", file.string(), reason_of(error)));
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("{}: {}", file.string(), error.what()));
  }
}

void apply_override(Json& document, const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos || !assignment.starts_with('/')) {
    throw BadInput(fmt::format("--set {}: write POINTER=JSON, as in /episodes=100", assignment));
  }
  try {
    const std::string text = assignment.substr(equals + 1);
    const bool is_json = text.find_first_of("[{\"") != std::string::npos || Json::accept(text);
    const Json::json_pointer pointer(assignment.substr(0, equals));
    Json& parent = document.at(pointer.parent_pointer());
    if (parent.is_string())
      parent = {{"type", parent}};  // a plugin that was named by a string gains a parameter
    if (parent.is_array() && pointer.back() != "-" && pointer.back() != std::to_string(parent.size()))
      document.at(pointer);
    document[pointer] = is_json ? Json::parse(text) : Json::parse('"' + text + '"');
  } catch (const Json::exception& error) {
    throw BadInput(fmt::format("--set {}: {}", assignment, reason_of(error)));
  }
}

std::string excerpt(const Json& value) {
  const std::string text = value.dump(-1, ' ', true);
  return text.size() <= 40 ? text : text.substr(0, 37) + "...";
}

}  // namespace filterbench::host
