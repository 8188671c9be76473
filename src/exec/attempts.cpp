#include "exec/attempts.h"

#include <sys/stat.h>

#include <cerrno>
#include <filesystem>
#include <map>
#include <mutex>

#include "base/random.h"
#include "connectors/folder_tree.h"
#include "data/wire.h"

namespace galley {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view attempts_prefix = "attempts-";

class FolderAttempt final : public WriteAttempt {
 public:
  FolderAttempt(const std::string& attempts, const std::string& destination, const std::string& name)
      : attempts_(attempts + '/'), name_(name) {
    if (::mkdir((attempts_ + name_).c_str(), ACCESSPERMS) == 0) return;
    if (errno != ENOENT && errno != ENOTDIR) {
      throw system_error("write", destination).note("an executor tried to create " + attempts_ + name_);
    }
    throw Error(Code::io, "cannot write {}: an executor does not see the driver's folder there", destination)
        .hint("a local folder has to be shared by all machines, under the same path; or write to s3: or hdfs:");
  }

  FolderAttempt(const FolderAttempt&) = delete;

  ~FolderAttempt() override {
    // What stays, the driver removes.
    if (!is_handed_over_) attempt([&] { remove_tree(attempts_ + name_); });
  }

  File append_to(const std::string& name) override { return File::append_to(attempts_ + path_of(name)); }

  /// The writers have synced the files, and the driver syncs the folders that it moves them to.
  std::string hand_over() override {
    std::vector<AttemptedFile> files;
    for (const auto& [name, path] : paths_) {
      struct stat status{};
      if (::stat((attempts_ + path).c_str(), &status) != 0) throw system_error("write", attempts_ + path);
      files.push_back({name, path, static_cast<std::uint64_t>(status.st_size)});
    }
    is_handed_over_ = true;
    return encoded(files);
  }

 private:
  /// Without the folders of the name, which only the driver need make.
  std::string path_of(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    const auto [entry, is_new] = paths_.try_emplace(name);
    if (is_new) entry->second = formatted("{}/{}-{}", name_, paths_.size(), fs::path(name).filename().native());
    return entry->second;
  }

  const std::string attempts_, name_;
  std::mutex mutex_;
  std::map<std::string, std::string> paths_;
  bool is_handed_over_ = false;
};

}  // namespace

std::string open_attempts(const std::string& workspace) {
  // The next run has a workspace of the same name, which a killed run's attempts must not find their way into.
  std::string folder = formatted("{}/{}{}", workspace, attempts_prefix, random_name());
  make_folder(folder);
  return folder;
}

void close_attempts(const std::string& workspace) {
  constexpr int most_tries = 100;
  for (const FolderEntry& entry : list_entries(workspace)) {
    if (!entry.name.starts_with(attempts_prefix)) continue;
    const fs::path closed = fs::path(workspace) / (entry.name + "-closed");
    std::error_code error;
    fs::rename(fs::path(workspace) / entry.name, closed, error);
    // A call that had found its way before the rename may still add or remove a file.
    for (int tries = 0; tries < most_tries && fs::exists(closed, error); ++tries) attempt([&] { remove_tree(closed); });
  }
}

std::unique_ptr<WriteAttempt> begin_attempt(const std::string& attempts, const std::string& destination,
                                            const WriteContext& /*context*/, const std::string& name) {
  return std::make_unique<FolderAttempt>(attempts, destination, name);
}

}  // namespace galley
