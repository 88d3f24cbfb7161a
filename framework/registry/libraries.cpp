#include "libraries.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <span>
#include <vector>

#include "fingerprint.hpp"

namespace filterbench::host {
namespace {

const link_map* link_map_of(void* handle) {
  link_map* library = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&library));
  return library;
}

const char* bytes_at(ElfW(Addr) address) {
  return reinterpret_cast<const char*>(address);  // NOLINT(performance-no-int-to-ptr)
}

std::vector<const link_map*> linked_by(const link_map& library) {
  ElfW(Addr) names = 0;
  std::vector<std::size_t> offsets;
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
    if (entry->d_tag == DT_NEEDED) offsets.push_back(entry->d_un.d_val);
  }
  if (names < library.l_addr) names += library.l_addr;  // the loader relocates it only where it is writable
  std::vector<const link_map*> linked;
  for (const std::size_t offset : offsets) {
    if (void* handle = dlopen(bytes_at(names + offset), RTLD_LAZY | RTLD_NOLOAD))
      linked.push_back(link_map_of(handle));
  }
  return linked;
}

std::string build_id_in(const dl_phdr_info& library) {
  for (const ElfW(Phdr) & segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const std::size_t alignment = std::max<std::size_t>(4, segment.p_align);
    const auto aligned = [&](std::size_t offset) { return (offset + alignment - 1) / alignment * alignment; };
    const char* notes = bytes_at(library.dlpi_addr + segment.p_vaddr);
    ElfW(Nhdr) note{};
    for (std::size_t at = 0; at + sizeof note <= segment.p_memsz; at = aligned(at + note.n_descsz)) {
      std::memcpy(&note, notes + at, sizeof note);
      const std::string_view owner(notes + at + sizeof note, note.n_namesz);
      at = aligned(at + sizeof note + note.n_namesz);
      if (note.n_type == NT_GNU_BUILD_ID && owner.starts_with("GNU")) return {notes + at, note.n_descsz};
    }
  }
  return "";
}

/// The linker's hash of the library, if it has one, saves reading what may be a gigabyte.
std::string fingerprint_of_library(const link_map& library) {
  std::pair<ElfW(Addr), std::string> search{library.l_addr, ""};
  dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t /*size*/, void* data) {
        auto& [address, build_id] = *static_cast<decltype(search)*>(data);
        if (loaded->dlpi_addr == address) build_id = build_id_in(*loaded);
        return 0;
      },
      &search);
  if (search.second.empty()) return fingerprint_of_file(library.l_name);
  std::error_code ignored;
  return fingerprint(search.second + std::to_string(std::filesystem::file_size(library.l_name, ignored)));
}

}  // namespace

std::string fingerprint_of_dependencies(void* handle) {
  static std::map<const link_map*, std::string> known;  // libraries are never unloaded
  std::vector<const link_map*> libraries{link_map_of(handle)};
  std::string all;
  for (std::size_t i = 0; i < libraries.size(); ++i) {
    for (const link_map* linked : linked_by(*libraries[i])) {
      if (std::ranges::count(libraries, linked) > 0) continue;
      libraries.push_back(linked);
      if (!known.contains(linked)) known[linked] = fingerprint_of_library(*linked);
      all += known[linked];
    }
  }
  return fingerprint(all);
}

}  // namespace filterbench::host
