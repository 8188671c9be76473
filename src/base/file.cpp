#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <map>
#include <mutex>
#include <utility>

#include "base/error.h"

namespace galley {
namespace {

std::size_t checked(std::string_view action, const std::string& path, auto call) {
  const auto result = TEMP_FAILURE_RETRY(call());
  if (result < 0) throw system_error(action, path);
  return static_cast<std::size_t>(result);
}

int open_checked(std::string_view action, const std::string& path, int flags) {
  return static_cast<int>(checked(action, path, [&] { return ::open(path.c_str(), flags | O_CLOEXEC, 0666); }));
}

/// Some file systems, NFS among them, say only at `close` that bytes were lost. A destructor cannot throw, so that is
/// kept for the `sync` that completes the file.
class FailedCloses {
 public:
  void add(std::string path, int cause) {
    const std::scoped_lock lock(mutex_);
    causes_.emplace(std::move(path), cause);
  }

  void check(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    const auto failure = causes_.extract(path);
    if (!failure) return;
    errno = failure.mapped();
    throw system_error("write", path);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, int> causes_;
} failed_closes;

std::string temporary_folder() try {
  return std::filesystem::temp_directory_path();
} catch (const std::filesystem::filesystem_error& failure) {
  throw Error(Code::io, "cannot create a temporary file in {}: {}", failure.path1().native(), failure.code().message())
      .hint("TMPDIR names the folder for them");
}

}  // namespace

File File::open(const std::string& path) { return {open_checked("read", path, O_RDONLY), path}; }

File File::append_to(const std::string& path) {
  return {open_checked("write", path, O_WRONLY | O_CREAT | O_APPEND), path};
}

File File::temporary() {
  const std::string folder = temporary_folder();
  std::string title = "a temporary file in " + folder;
  const std::size_t descriptor = checked("create", title, [&] {
    const int nameless = ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (nameless >= 0 || errno != EOPNOTSUPP) return nameless;
    // On NFS and the like it has a name for a moment, while it is still empty.
    std::string path = folder + "/galley-XXXXXX";
    const int named = ::mkostemp(path.data(), O_CLOEXEC);
    if (named >= 0) ::unlink(path.c_str());
    return named;
  });
  return {static_cast<int>(descriptor), std::move(title)};
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)),
      path_(std::move(other.path_)),
      remote_(std::move(other.remote_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  std::swap(remote_, other.remote_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0 && ::close(descriptor_) != 0) failed_closes.add(std::move(path_), errno);
}

std::uint64_t File::size() const {
  if (remote_) return remote_->size();
  struct stat status{};
  checked("read", path_, [&] { return ::fstat(descriptor_, &status); });
  return static_cast<std::uint64_t>(status.st_size);
}

std::size_t File::read_at(std::uint64_t offset, std::span<char> into) const {
  if (remote_) return remote_->read_at(offset, into);
  std::size_t done = 0;
  while (done < into.size()) {
    const std::size_t count = checked("read", path_, [&] {
      return ::pread(descriptor_, into.data() + done, into.size() - done, static_cast<off_t>(offset + done));
    });
    if (count == 0) break;
    done += count;
  }
  return done;
}

void File::will_read(std::uint64_t offset, std::uint64_t bytes) const {
  if (remote_) remote_->will_read(offset, bytes);
}

std::string File::read_all() {
  std::string content;
  std::array<char, 1 << 16> block;
  while (const auto count = checked("read", path_, [&] { return ::read(descriptor_, block.data(), block.size()); })) {
    content.append(block.data(), count);
  }
  return content;
}

void File::write(std::string_view bytes) {
  if (remote_) return remote_->write(bytes);
  while (!bytes.empty()) {
    bytes.remove_prefix(checked("write", path_, [&] { return ::write(descriptor_, bytes.data(), bytes.size()); }));
  }
}

void File::start_sync() {
  // Only a hint: whatever goes wrong is reported by `sync`.
  if (!remote_) ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
}

void File::sync() {
  if (remote_) return remote_->sync();
  checked("write", path_, [&] { return ::fsync(descriptor_); });
  failed_closes.check(path_);
}

}  // namespace galley
