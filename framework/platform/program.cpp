#include "program.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/io.hpp>
#include <boost/process/search_path.hpp>
#include <fstream>

#include "atomic_file.hpp"
#include "descriptor.hpp"

namespace filterbench::host {
namespace {

/// Unlike a pipe it cannot fill up and block, and unlike a file on disk it cannot outlive a killed run.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes = "") : file_(memfd_create("filterbench", MFD_CLOEXEC)) {
    if (!file_.is_open() || !file_.write_all(bytes)) fail_to_write("a file in memory");
  }

  [[nodiscard]] std::string path() const { return fmt::format("/proc/self/fd/{}", file_.number()); }
  [[nodiscard]] std::string bytes() const {
    std::ifstream in(path(), std::ios::binary);
    return {std::istreambuf_iterator<char>(in), {}};
  }

 private:
  Descriptor file_;
};

}  // namespace

std::optional<ProgramRun> run_program(const std::string& name, const std::vector<std::string>& arguments,
                                      const std::string& input) {
  namespace bp = boost::process;
  const auto program = bp::search_path(name);
  if (program.empty()) return std::nullopt;
  const MemoryFile in(input), out, errors;
  bp::child child(bp::exe = program, bp::args = arguments, (bp::std_in < in.path()),
                  (bp::std_out > out.path()), (bp::std_err > errors.path()));
  child.wait();
  return ProgramRun{child.exit_code(), out.bytes(), errors.bytes()};
}

std::filesystem::path installation() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

}  // namespace filterbench::host
