#include "plugins/stamps.h"

#include <elf.h>

#include <cstring>
#include <ranges>
#include <vector>

#include "base/error.h"
#include "galley/detail/internals_version.h"
#include "galley/detail/stamp.h"

namespace galley {
namespace {

/// The system's loader would die of a signal on a file that is cut short.
template <class Item>
std::vector<Item> items_at(const File& library, std::uint64_t offset, std::uint64_t count) {
  if (offset > library.size() || count > (library.size() - offset) / sizeof(Item))
    throw Error(Code::usage, "the file is cut short or damaged");
  std::vector<Item> items(count);
  library.read_at(offset, {reinterpret_cast<char*>(items.data()), count * sizeof(Item)});
  return items;
}

/// Empty if there is none.
std::string section_named(const File& library, std::string_view name) {
  Elf64_Ehdr header{};
  library.read_at(0, {reinterpret_cast<char*>(&header), sizeof header});
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN)
    throw Error(Code::usage, "it is not a shared library");
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64)
    throw Error(Code::usage, "it was built for another kind of processor");
  const auto sections = items_at<Elf64_Shdr>(library, header.e_shoff, header.e_shnum);
  if (header.e_shstrndx >= sections.size()) return {};
  const auto content = [&](const Elf64_Shdr& section) {
    return std::string(std::from_range, items_at<char>(library, section.sh_offset, section.sh_size));
  };
  const std::string names = content(sections[header.e_shstrndx]);
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_name < names.size() && name == &names[section.sh_name]) return content(section);
  }
  return {};
}

}  // namespace

void check_stamps(const File& library) {
  constexpr std::string_view rebuild = "build it again, against the headers that were installed with this program";
  const std::string stamps = section_named(library, GALLEY_STAMP_SECTION);
  if (stamps.empty()) {
    throw Error(Code::usage, "it is a library, but no plug-in for Galley")
        .hint("a plug-in includes <galley/plugin.h>, and has GALLEY_PLUGIN");
  }
  const auto other_than = [&](std::string_view kind, std::string_view ours) -> std::optional<std::string_view> {
    for (const auto piece : stamps | std::views::split('\0')) {
      const std::string_view stamp(piece);
      if (stamp.starts_with(kind) && stamp.substr(kind.size()) != ours) return stamp.substr(kind.size());
    }
    return std::nullopt;
  };
  if (const auto version = other_than("version ", GALLEY_VERSION_TEXT)) {
    throw Error(Code::usage, "it was built for version {} of Galley, and this is version " GALLEY_VERSION_TEXT,
                *version)
        .hint(std::string(rebuild));
  }
  if (other_than("headers ", GALLEY_HEADERS_DIGEST) || other_than("internals ", GALLEY_INTERNALS_DIGEST)) {
    throw Error(Code::usage, "it was built for another build of version " GALLEY_VERSION_TEXT ", whose headers differ")
        .hint(std::string(rebuild));
  }
}

}  // namespace galley
