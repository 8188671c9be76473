#include "connectors/arrow_store.h"

#include <arrow/filesystem/hdfs.h>
#include <arrow/io/interfaces.h>

#include <condition_variable>
#include <mutex>
#include <random>

#include "connectors/remote_path.h"

namespace galley {
namespace {

FileEntry entry_of(const arrow::fs::FileInfo& info, std::string name) {
  return {std::move(name), info.IsDirectory(), info.IsDirectory() ? 0 : static_cast<std::uint64_t>(info.size())};
}

/// A hidden file beside the destination, which is renamed.
class HdfsUpload final : public Upload {
 public:
  HdfsUpload(const ArrowStore& store, const std::string& path) : store_(store), path_(path) {
    const std::string inner = store.inner(path);
    const std::size_t name = inner.rfind('/') + 1;
    staged_ = formatted("{}.{}.galley-{:08x}", inner.substr(0, name), inner.substr(name), std::random_device()());
  }

  void send(int part, std::string_view bytes) override {
    std::unique_lock lock(mutex_);
    turn_.wait(lock, [&] { return is_over_ || part == next_part_; });
    if (is_over_) throw store_.failure("write", path_, "it was given up");
    if (!stream_) stream_ = store_.checked("write", path_, store_.system().OpenOutputStream(staged_));
    store_.check("write", path_, stream_->Write(bytes.data(), std::ssize(bytes)));
    ++next_part_;
    turn_.notify_all();
  }

  void publish() override {
    const std::scoped_lock lock(mutex_);
    store_.check("write", path_, stream_->Close());
    // A rename does not replace.
    if (store_.status(path_)) store_.remove(path_);
    store_.check("write", path_, store_.system().Move(staged_, store_.inner(path_)));
    stream_.reset();
  }

  void abort() override {
    const std::scoped_lock lock(mutex_);
    is_over_ = true;
    turn_.notify_all();
    if (std::exchange(stream_, nullptr)) store_.check("remove", path_, store_.system().DeleteFile(staged_));
  }

 private:
  const ArrowStore& store_;
  std::string path_, staged_;
  std::mutex mutex_;
  std::condition_variable turn_;
  int next_part_ = 0;
  bool is_over_ = false;
  std::shared_ptr<arrow::io::OutputStream> stream_;
};

class HdfsStore final : public ArrowStore {
 public:
  explicit HdfsStore(std::shared_ptr<arrow::fs::FileSystem> system) : ArrowStore(std::move(system)) {}

  std::string inner(const std::string& path) const override { return '/' + RemotePath(path).key; }

  Error failure(std::string_view action, const std::string& path, std::string cause) const override {
    return {Code::io, "cannot {} {}: {}", action, path, cause};
  }

  std::vector<FileEntry> list_starting(const std::string& start) const override {
    throw failure("list", start, "HDFS lists only folders");
  }

  Version version(const std::string& path) const override {
    const arrow::fs::FileInfo info = checked("read", path, system().GetFileInfo(inner(path)));
    if (!info.IsFile()) throw failure("read", path, "there is no such file");
    return {static_cast<std::uint64_t>(info.size()), std::to_string(info.mtime().time_since_epoch().count())};
  }

  std::unique_ptr<Upload> upload(const std::string& path, const std::string& /*content_type*/) const override {
    return std::make_unique<HdfsUpload>(*this, path);
  }

  void remove(const std::string& path) const override { check("remove", path, system().DeleteFile(inner(path))); }
};

}  // namespace

std::optional<FileEntry> ArrowStore::status(const std::string& path) const {
  const arrow::fs::FileInfo info = checked("find", path, system_->GetFileInfo(inner(path)));
  if (!info.IsFile() && !info.IsDirectory()) return std::nullopt;
  return entry_of(info, info.base_name());
}

std::vector<FileEntry> ArrowStore::list(const std::string& folder, bool at_any_depth) const {
  arrow::fs::FileSelector selector;
  selector.base_dir = inner(folder);
  selector.allow_not_found = true;
  selector.recursive = at_any_depth;
  const std::string start = child_of(selector.base_dir, "");
  std::vector<FileEntry> entries;
  for (const arrow::fs::FileInfo& info : checked("list", folder, system_->GetFileInfo(selector))) {
    if (info.path().size() > start.size()) entries.push_back(entry_of(info, info.path().substr(start.size())));
  }
  return entries;
}

void ArrowStore::read(const std::string& path, std::uint64_t size, std::uint64_t offset, std::span<char> into) const {
  // With the size at hand, opening costs no request.
  arrow::fs::FileInfo info(inner(path), arrow::fs::FileType::File);
  info.set_size(static_cast<std::int64_t>(size));
  const auto file = checked("read", path, system_->OpenInputFile(info));
  const auto count =
      checked("read", path, file->ReadAt(static_cast<std::int64_t>(offset), std::ssize(into), into.data()));
  if (count < std::ssize(into)) throw failure("read", path, "it became shorter while it was being read");
}

std::unique_ptr<const RemoteStore> connect_to_hdfs(const std::string& name_node) {
  arrow::Result<arrow::fs::HdfsOptions> options = arrow::fs::HdfsOptions();
  if (name_node.empty()) {
    options->ConfigureEndPoint("default", 0);
  } else {
    options = arrow::fs::HdfsOptions::FromUri("hdfs://" + name_node);
  }
  const auto system = options.ok() ? arrow::fs::HadoopFileSystem::Make(*options) : options.status();
  if (system.ok()) return std::make_unique<HdfsStore>(*system);
  const std::string& cause = system.status().message();
  throw Error(Code::io, "cannot connect to hdfs://{}: {}", name_node, cause.substr(0, cause.find('\n')))
      .hint("hdfs: needs Java and Hadoop's libhdfs, which JAVA_HOME, HADOOP_HOME and CLASSPATH lead to");
}

}  // namespace galley
