#include "folder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>

#include "scenario/document.hpp"

namespace filterbench::host {
namespace {

constexpr std::array result_names{"summary.csv", "steps.csv",  "estimates.csv", "gains.csv",
                                  "timing.csv",  "scores.npy", "traces.jsonl",  "run.json"};

}  // namespace

Draft::Draft(std::filesystem::path target, const Contents& contents)
    : target_(std::move(target)),
      hidden_(target_.parent_path() / fmt::format(".{}.{}", target_.filename().string(), getpid())) {
  std::ofstream out(hidden_, std::ios::binary);
  contents(out);
  out.close();
  if (out) return;
  const std::string reason = std::strerror(errno);
  discard();
  throw std::runtime_error(fmt::format("{}: could not be written: {}", target_.string(), reason));
}

void Draft::discard() const {
  std::error_code ignored;
  remove(hidden_, ignored);
}

ResultFolder::ResultFolder(std::filesystem::path path) : path_(std::move(path)) {
  const Json manifest = is_regular_file(path_ / "run.json")
                            ? Json::parse(std::ifstream(path_ / "run.json"), nullptr, false)
                            : Json();
  const Json listed = manifest.contains("files") && manifest.value("format", Json()) == "filterbench-results"
                          ? manifest["files"]
                          : Json::array();
  for (const char* name : result_names) {
    if (!exists(path_ / name)) continue;
    if (std::find(listed.begin(), listed.end(), name) == listed.end()) {
      throw BadInput(fmt::format(
          "{}: is not from an earlier run and would be overwritten; move it, or choose another --out",
          (path_ / name).string()));
    }
    earlier_.insert(name);
  }
  std::error_code error;
  create_directories(path_, error);
  if (error || access(path_.c_str(), W_OK) != 0) {
    throw BadInput(fmt::format("{}: cannot hold the results: {}", path_.string(),
                               error ? error.message() : std::strerror(errno)));
  }
}

void ResultFolder::write(const std::string& name, const Contents& contents) {
  written_.insert(name);
  drafts_.emplace_back(path_ / name, contents);
}

void ResultFolder::commit() {
  for (const std::string& name : earlier_) {
    if (!written_.contains(name)) remove(path_ / name);
  }
  for (const Draft& draft : drafts_) draft.publish();
}

}  // namespace filterbench::host
