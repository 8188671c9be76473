#include "connectors/input_file.h"

#include <array>
#include <filesystem>

#include "base/error.h"
#include "connectors/paths.h"

namespace galley {
namespace {

namespace fs = std::filesystem;

/// As many as Linux follows.
constexpr int max_links_in_chain = 40;

/// Whether the file, or any link of the chain that leads to it, is in the folder. Replacing either changes the content.
bool depends_on(fs::path file, const std::string& folder) {
  const std::string prefix = fs::path(folder) / "";
  std::error_code ended;
  for (int links = 0; links <= max_links_in_chain && !ended; ++links) {
    const fs::path parent = fs::canonical(file.parent_path(), ended);
    if (ended) return false;
    if ((parent / "").native().starts_with(prefix)) return true;
    file = parent / fs::read_symlink(file, ended);
  }
  return false;
}

std::string size_text(std::uint64_t bytes) {
  if (bytes < 1000) return formatted("{} B", bytes);
  constexpr std::array units{"kB", "MB", "GB", "TB", "PB", "EB"};
  std::size_t unit = 0;
  double amount = static_cast<double>(bytes) / 1000;
  for (; amount >= 999.5; ++unit) amount /= 1000;
  return formatted("{:.3g} {}", amount, units[unit]);
}

}  // namespace

std::shared_ptr<const File> InputFile::open() const {
  const std::scoped_lock lock(mutex_);
  return held_ ? held_ : std::make_shared<const File>(File::open(path_));
}

void InputFile::hold_if_in(const std::string& folder) const {
  const std::scoped_lock lock(mutex_);
  // A file that has gone is an error only for those who read it again.
  std::error_code ignored;
  if (held_ || !depends_on(path_, folder) || !fs::exists(path_, ignored)) return;
  held_ = std::make_shared<const File>(File::open(path_));
}

FileSource::FileSource(const SourceHandle& handle, Console& console)
    : files_(handle.literal_path ? list_folder(handle.path) : list_files(handle.path, console)) {
  for (const auto& file : files_) {
    if (std::error_code ignored; !fs::is_regular_file(file->path(), ignored)) {
      throw Error(Code::io, "cannot read {}: it is not a regular file", file->path())
          .hint("an input is read in pieces and maybe more than once, so save it to a file first");
    }
    metadata_.bytes += file->size();
  }
  metadata_.summary =
      formatted("{} {}, {}", files_.size(), files_.size() == 1 ? "file" : "files", size_text(metadata_.bytes));
}

void FileSource::hold_files_in(const std::string& folder) const {
  for (const auto& file : files_) file->hold_if_in(folder);
}

}  // namespace galley
