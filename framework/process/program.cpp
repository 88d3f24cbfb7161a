#include "program.hpp"

#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/io.hpp>
#include <boost/process/search_path.hpp>
#include <boost/process/start_dir.hpp>
#include <fstream>

#include "draft.hpp"

namespace filterbench::host {

std::optional<ProgramRun> run_program(const std::string& name, const std::vector<std::string>& arguments,
                                      const std::string& input, const std::filesystem::path& folder) {
  namespace bp = boost::process;
  const auto program = bp::search_path(name);
  if (program.empty()) return std::nullopt;
  const TemporaryFolder streams;  // unlike pipes, files cannot fill up and block
  const auto file = [&](const char* stream) { return (streams.path() / stream).string(); };
  Draft(file("in"), [&](std::ostream& out) { out << input; }).publish();
  bp::child child(bp::exe = program, bp::args = arguments, bp::start_dir = folder.string(),
                  (bp::std_in < file("in")), (bp::std_out > file("out")), (bp::std_err > file("errors")));
  child.wait();
  const auto text = [&](const char* stream) {
    std::ifstream in(file(stream));
    return std::string(std::istreambuf_iterator<char>(in), {});
  };
  return ProgramRun{child.exit_code(), text("out"), text("errors")};
}

std::filesystem::path installation() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "filterbench-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) fail_to_write(pattern);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

}  // namespace filterbench::host
