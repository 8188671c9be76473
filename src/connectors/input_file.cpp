#include "connectors/input_file.h"

#include <array>
#include <filesystem>
#include <ranges>

#include "base/error.h"
#include "connectors/file_system.h"
#include "connectors/paths.h"
#include "connectors/remote_object.h"
#include "connectors/remote_path.h"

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

/// Whether writing to the folder, which may be one file, can replace it.
bool is_remote_part_of(const std::string& file, const std::string& folder) {
  const RemotePath own(file);
  const RemotePath outer(folder);
  return own.is_in(outer) && (own.key == outer.key || part_suffix(fs::path(own.key).filename().native()));
}

/// A remote file's content, in a temporary file.
class LocalCopy final : public File::Remote {
 public:
  std::uint64_t size() const override { return file_.size(); }
  std::size_t read_at(std::uint64_t offset, std::span<char> into) const override { return file_.read_at(offset, into); }
  void write(std::string_view bytes) override { file_.write(bytes); }
  void sync() override {}

 private:
  File file_ = File::temporary();
};

std::string size_text(std::uint64_t bytes) {
  if (bytes < 1000) return formatted("{} B", bytes);
  constexpr std::array units{"kB", "MB", "GB", "TB", "PB", "EB"};
  std::size_t unit = 0;
  double amount = static_cast<double>(bytes) / 1000;
  for (; amount >= 999.5; ++unit) amount /= 1000;
  return formatted("{:.3g} {}", amount, units[unit]);
}

}  // namespace

InputFile::InputFile(std::shared_ptr<RemoteObject> remote)
    : path_(remote->path()), size_(remote->size()), remote_(std::move(remote)) {}

std::string InputFile::uri() const {
  if (!remote_) return "file:" + path_;
  const RemotePath remote(path_);
  return remote.is_direct() ? remote.key : path_;
}

std::shared_ptr<const File> InputFile::open() const {
  const std::scoped_lock lock(mutex_);
  if (loss_) throw Error(*loss_);
  return held_ ? held_ : std::make_shared<const File>(remote_ ? open_remote(remote_) : File::open(path_));
}

void InputFile::precede(const InputFile& next) const {
  if (remote_ && next.remote_) remote_->precede(next.remote_);
}

void InputFile::hold_copy() const {
  constexpr std::uint64_t block_bytes = 1 << 20;
  try {
    File copy(path_, std::make_shared<LocalCopy>());
    const File original = open_remote(remote_);
    if (!remote_->is_small()) original.will_read(0, size_);
    std::string block(std::min(size_, block_bytes), 0);
    for (std::uint64_t offset = 0; offset < size_; offset += block.size()) {
      copy.write({block.data(), original.read_at(offset, block)});
    }
    held_ = std::make_shared<const File>(std::move(copy));
  } catch (Error& error) {
    if (error.code() == Code::cancelled) throw;
    // It is an error only for those who read the file again.
    loss_ = std::make_shared<Error>(error.note("it was to be copied before a COPY replaced it"));
  }
}

void InputFile::hold_if_in(const std::string& folder) const {
  const std::scoped_lock lock(mutex_);
  if (held_ || loss_ || is_remote() != is_remote_path(folder)) return;
  if (remote_) {
    if (is_remote_part_of(path_, folder)) hold_copy();
    return;
  }
  // A file that has gone is an error only for those who read it again.
  std::error_code ignored;
  if (!depends_on(path_, folder) || !fs::exists(path_, ignored)) return;
  held_ = std::make_shared<const File>(File::open(path_));
}

FileSource::FileSource(InputFiles files) : files_(std::move(files)) {
  for (const auto& [file, next] : files_ | std::views::pairwise) file->precede(*next);
  for (const auto& file : files_) {
    // One that has gone may be held.
    if (std::error_code ignored; !file->is_remote() && fs::is_other(file->path(), ignored)) {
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
