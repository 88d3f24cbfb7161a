#include "document.hpp"

#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <set>

namespace filterbench::host {
namespace {

constexpr std::size_t deepest_nesting = 64, most_keys = 5000;

/// A first pass. The parser by itself would let the last of two equal keys win, and has no limits.
class KeyWatcher final : public Json::json_sax_t {
 public:
  explicit KeyWatcher(Faults& faults) : faults_(faults) {}

  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return levels_.pop_back(), pass_value(); }
  bool end_array() override { return end_object(); }

  bool key(std::string& name) override {
    Level& level = levels_.back();
    level.key = name;
    if (!level.keys.insert(name).second && faults_.count() < 1000)
      faults_.add(place(), "is given twice; remove one");
    if (level.keys.size() > most_keys)
      throw BadInput(fmt::format("has an object with more than {} keys", most_keys));
    return true;
  }

  bool null() override { return pass_value(); }
  bool boolean(bool /*value*/) override { return pass_value(); }
  bool number_integer(std::int64_t /*value*/) override { return pass_value(); }
  bool number_unsigned(std::uint64_t /*value*/) override { return pass_value(); }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return pass_value(); }
  bool string(std::string& /*value*/) override { return pass_value(); }
  bool binary(binary_t& /*value*/) override { return pass_value(); }
  /// The second pass reports it.
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

 private:
  struct Level {
    std::set<std::string> keys;
    std::string key;
    std::size_t index = 0;
  };

  bool enter() {
    if (levels_.size() > deepest_nesting)
      throw BadInput(fmt::format("is nested more than {} levels deep", deepest_nesting));
    levels_.emplace_back();
    return true;
  }

  bool pass_value() {
    if (!levels_.empty()) ++levels_.back().index;
    return true;
  }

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

std::string read_bytes(const std::filesystem::path& file, std::size_t most_megabytes) {
  const auto require = [&](bool holds, const std::string& problem) {
    if (!holds) throw BadInput(fmt::format("{}: {}", file.string(), problem));
  };
  std::ifstream in(file, std::ios::binary);
  require(in.is_open(), std::string("cannot be read: ") + std::strerror(errno));
  require(!is_directory(file), "is a folder; name a file");
  const std::size_t size = is_regular_file(file) ? file_size(file) : 0;
  std::string text, chunk(1 << 16, '\0');
  do {
    require(std::max(size, text.size()) <= most_megabytes * 1000000,
            fmt::format("is larger than the limit of {} MB; split it", most_megabytes));
    const std::string_view part(chunk.data(), in.read(chunk.data(), std::ssize(chunk)).gcount());
    text.reserve(size);
    text += part;
  } while (in);
  return text;
}

std::string read_text(const std::filesystem::path& file, std::size_t most_megabytes) {
  std::string text = read_bytes(file, most_megabytes);
  if (text.contains('\0')) throw BadInput(file.string() + ": is not UTF-8 text; save it as UTF-8");
  return text;
}

Json parse_within_limits(const std::string& text, Faults& faults) {
  KeyWatcher watcher(faults);
  Json::sax_parse(text, &watcher, Json::input_format_t::json, true, /*ignore_comments=*/true);
  return Json::parse(text, nullptr, true, /*ignore_comments=*/true);
}

Json read_document(const std::filesystem::path& file, Faults& faults, std::size_t most_megabytes) {
  const std::string text = read_text(file, most_megabytes);
  try {
    Json document = parse_within_limits(text, faults);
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
    Faults faults;
    document[pointer] = parse_within_limits(is_json ? text : '"' + text + '"', faults);
    faults.raise("--set " + pointer.to_string());
  } catch (const Json::exception& error) {
    throw BadInput(fmt::format("--set {}: {}", assignment, reason_of(error)));
  }
}

double number_in(const Json& value) {
  return value.is_null() ? std::numeric_limits<double>::quiet_NaN() : value.get<double>();
}

std::string excerpt(const Json& value) {
  const std::string text = value.dump(-1, ' ', true);
  return text.size() <= 40 ? text : text.substr(0, 37) + "...";
}

}  // namespace filterbench::host
