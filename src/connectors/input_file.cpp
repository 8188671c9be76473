#include "connectors/input_file.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <ranges>
#include <set>

#include "base/error.h"
#include "connectors/file_system.h"
#include "connectors/paths.h"
#include "connectors/remote_object.h"
#include "connectors/remote_path.h"
#include "connectors/remote_store.h"

namespace galley {
namespace {

namespace fs = std::filesystem;

/// As many as Linux follows.
constexpr int max_links_in_chain = 40;

/// Each ends in a slash.
std::vector<std::string> folders_on_the_way(fs::path file) {
  std::vector<std::string> folders;
  std::error_code ended;
  for (int links = 0; links <= max_links_in_chain && !ended; ++links) {
    const fs::path parent = fs::canonical(file.parent_path(), ended);
    if (ended) break;
    folders.push_back(parent / "");
    file = parent / fs::read_symlink(file, ended);
  }
  return folders;
}

/// Whether writing to the folder, which may be one file, can replace it.
bool is_remote_part_of(const std::string& file, const std::string& folder) {
  const RemotePath own(file);
  const RemotePath outer(folder);
  return own.is_in(outer) && (own.key == outer.key || part_suffix(last_name_of(own.key)));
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

void link_in_order(const InputFiles& files) {
  for (const auto& [file, next] : files | std::views::pairwise) file->precede(*next);
}

FileVersion local_version(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) throw system_error("read", path);
  return {path, static_cast<std::uint64_t>(status.st_size),
          formatted("{}.{}", status.st_mtim.tv_sec, status.st_mtim.tv_nsec)};
}

}  // namespace

std::shared_ptr<const InputFile> InputFile::listed(const std::string& path) {
  const auto file = std::make_shared<InputFile>(local_version(path));
  file->is_pinned_ = false;
  return file;
}

InputFile::InputFile(const FileVersion& version) : path_(version.path), size_(version.size) {
  if (version.storage) {
    remote_ = std::make_shared<RemoteObject>(store_of(path_, *version.storage), version);
  } else {
    tag_ = version.tag;
    is_pinned_ = true;
  }
}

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
  if (held_) return held_;
  if (remote_) return std::make_shared<const File>(open_remote(remote_));
  // The look before it explains a file that is missing, and the one after it finds one that was just replaced.
  check_version();
  auto file = std::make_shared<const File>(File::open(path_));
  check_version();
  return file;
}

FileVersion InputFile::version() const { return remote_ ? remote_->version() : FileVersion{path_, size_, tag_}; }

FileVersion InputFile::current_version() const {
  if (!remote_) return local_version(path_);
  if (size_ > 0) remote_->check_version(true);
  return remote_->version();
}

void InputFile::check_version() const try {
  if (!is_pinned_) return;
  const FileVersion now = local_version(path_);
  if (now.size != size_ || now.tag != tag_) {
    throw Error(Code::io, "cannot read {}: it has changed since it was found", path_);
  }
} catch (Error& error) {
  error.hint("every executor must find the driver's file under this path, with the same size and time of change");
  throw;
}

bool InputFile::is_only_here() const {
  const std::scoped_lock lock(mutex_);
  return held_ || loss_ || path_ == "/dev/stdin" || path_.starts_with("/dev/fd/") || path_.starts_with("/proc/");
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
  const std::string prefix = folder.ends_with('/') ? folder : folder + '/';
  if (std::ranges::none_of(folders(), [&](const std::string& own) { return own.starts_with(prefix); })) return;
  // A file that has gone is an error only for those who read it again.
  if (std::error_code ignored; fs::exists(path_, ignored)) held_ = std::make_shared<const File>(File::open(path_));
}

const std::vector<std::string>& InputFile::folders() const {
  std::call_once(are_folders_found_, [&] { folders_ = folders_on_the_way(path_); });
  return folders_;
}

InputFiles files_of(const std::vector<FileVersion>& versions) {
  InputFiles files;
  for (const FileVersion& version : versions) files.push_back(std::make_shared<InputFile>(version));
  link_in_order(files);
  return files;
}

FileSource::FileSource(InputFiles files) : files_(std::move(files)) {
  link_in_order(files_);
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

std::optional<std::vector<std::string>> FileSource::folders() const {
  std::set<std::string> all;
  for (const auto& file : files_) {
    if (file->is_remote()) return std::nullopt;
    all.insert_range(file->folders());
  }
  return std::vector(std::from_range, all);
}

std::optional<DividedScan> FileSource::divide(const ScanRequest& request, const PartSizes& sizes) const {
  return divide_with_files(request, sizes).transform([](DividedFiles&& divided) { return std::move(divided.scan); });
}

std::optional<DividedFiles> FileSource::divide_with_files(const ScanRequest& request, const PartSizes& sizes) const {
  return std::ranges::any_of(files_, &InputFile::is_only_here) ? std::nullopt : divide_files(request, sizes);
}

}  // namespace galley
