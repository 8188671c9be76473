#include "base/code_address.h"

#include <link.h>

#include <functional>
#include <optional>
#include <span>

#include "base/error.h"
#include "base/random.h"

namespace galley {
namespace {

using Library = dl_phdr_info;

std::span<const ElfW(Phdr)> segments_of(const Library& library) { return {library.dlpi_phdr, library.dlpi_phnum}; }

std::string_view name_of(const Library& library) {
  const std::string_view path = library.dlpi_name;
  return path.substr(path.rfind('/') + 1);
}

/// An address in a library that is loaded, reached from its headers, which are in it too.
char* at_offset(const Library& library, std::uint64_t offset) {
  auto* const headers = reinterpret_cast<char*>(const_cast<ElfW(Phdr)*>(library.dlpi_phdr));
  return headers + (library.dlpi_addr + offset - reinterpret_cast<std::uintptr_t>(headers));
}

/// The notes hold the build id, if the linker was asked for one.
std::uint64_t fingerprint_of(const Library& library) {
  std::uint64_t hash = 0;
  for (const auto& segment : segments_of(library)) {
    hash = scrambled(hash + segment.p_memsz);
    if (segment.p_type != PT_NOTE) continue;
    hash += std::hash<std::string_view>()({at_offset(library, segment.p_vaddr), segment.p_memsz});
  }
  return hash;
}

std::optional<Library> find_library(const std::function<bool(const Library&)>& is_it) {
  struct Search {
    const std::function<bool(const Library&)>& is_it;
    std::optional<Library> found;
  } search{is_it};
  const auto look_at = [](Library* library, std::size_t /*size*/, void* data) {
    Search& search = *static_cast<Search*>(data);
    if (search.is_it(*library)) search.found = *library;
    return static_cast<int>(search.found.has_value());
  };
  dl_iterate_phdr(look_at, &search);
  return search.found;
}

}  // namespace

CodeAddress address_of(const void* code) {
  const auto address = reinterpret_cast<std::uintptr_t>(code);
  const std::optional<Library> found = find_library([&](const Library& library) {
    for (const auto& segment : segments_of(library)) {
      if (segment.p_type == PT_LOAD && address - library.dlpi_addr - segment.p_vaddr < segment.p_memsz) return true;
    }
    return false;
  });
  require(found.has_value(), "a function is in no library");
  return {std::string(name_of(*found)), fingerprint_of(*found), address - found->dlpi_addr};
}

void* code_at(const CodeAddress& address) {
  const std::optional<Library> found = find_library([&](const Library& library) {
    return name_of(library) == address.library && fingerprint_of(library) == address.fingerprint;
  });
  if (!found) {
    throw Error(Code::usage, "an executor does not have the driver's build of {}", address.library)
        .hint("make the bundle again, with the Galley that starts the job");
  }
  return at_offset(*found, address.offset);
}

}  // namespace galley
