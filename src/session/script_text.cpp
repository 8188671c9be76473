#include "session/script_text.h"

#include <array>
#include <cstdio>
#include <filesystem>

#include "connectors/glob.h"
#include "connectors/paths.h"
#include "tdl/parser.h"

namespace galley {
namespace {

using tdl::max_script_bytes;

void check_size(std::string_view name, std::uint64_t bytes, std::size_t most_bytes) {
  if (bytes <= most_bytes) return;
  throw Error(Code::limit, "{} is larger than {} MiB", name, most_bytes >> 20)
      .hint("is it the right file? If so, divide it");
}

std::string content_of(const InputFile& file, std::string_view name) {
  check_size(name, file.size(), max_script_bytes);
  if (!file.is_remote()) return read_at_most(file.path(), name, max_script_bytes);
  std::string content(file.size(), 0);
  file.open()->read_at(0, content);
  return content;
}

}  // namespace

std::string read_at_most(const std::string& path, std::string_view name, std::size_t most_bytes) {
  const bool is_standard = path == standard_input_path;
  const auto close = [](std::FILE* stream) { std::fclose(stream); };
  const std::unique_ptr<std::FILE, decltype(close)> opened(is_standard ? nullptr : std::fopen(path.c_str(), "rb"));
  std::FILE* const stream = is_standard ? stdin : opened.get();
  if (!stream) throw system_error("read", name);
  std::string text;
  std::array<char, 1 << 16> block;
  while (std::feof(stream) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), stream));
    if (std::ferror(stream) != 0) throw system_error("read", name);
    check_size(name, text.size(), most_bytes);
  }
  return text;
}

std::vector<NamedText> read_files(const std::string& paths, Console& console) {
  std::vector<NamedText> files;
  std::size_t bytes = 0;
  const std::string here = std::filesystem::current_path() / "";
  // Item by item, so that one without a match is an error: a script must not run with a part of it missing.
  for (const std::string_view item : split_patterns(paths)) {
    if (item.empty()) throw Error(Code::usage, "the path {} has an empty item", shown(paths));
    for (const auto& file : list_files(item, console)) {
      const std::string name = file->path().substr(file->path().starts_with(here) ? here.size() : 0);
      bytes += files.emplace_back(name, content_of(*file, name)).content.size();
      check_size(formatted("with the files before it, {}", name), bytes, max_script_bytes);
    }
  }
  return files;
}

void append_files(SourceText& text, const std::string& paths, Console& console) {
  for (const auto& [name, content] : read_files(paths, console)) text.append(name, content);
}

void append_standard_input(SourceText& text) {
  text.append("stdin", read_at_most(std::string(standard_input_path), "stdin", max_script_bytes));
}

}  // namespace galley
