#include <arrow/filesystem/hdfs.h>
#include <arrow/io/interfaces.h>

#include <condition_variable>
#include <mutex>

#include "base/random.h"
#include "connectors/arrow_store.h"
#include "connectors/remote_path.h"

namespace galley {
namespace {

/// Of a hidden file in `folder`, as Arrow spells it.
std::string staged_name(const ArrowStore& store, const std::string& folder, const std::string& path) {
  return child_of(store.inner(folder), formatted(".{}.galley-{}", last_name_of(path), random_name()));
}

/// A hidden file, which is renamed.
class HdfsUpload final : public Upload {
 public:
  HdfsUpload(const ArrowStore& store, std::string path, std::string staged, bool exists = false)
      : store_(store), path_(std::move(path)), staged_(std::move(staged)), exists_(exists) {}

  void send(int part, std::string_view bytes) override {
    std::unique_lock lock(mutex_);
    turn_.wait(lock, [&] { return is_over_ || part == next_part_; });
    if (is_over_) throw store_.failure("write", path_, "it was given up");
    if (!stream_) stream_ = store_.checked("write", path_, store_.system().OpenOutputStream(staged_));
    exists_ = true;
    store_.check("write", path_, stream_->Write(bytes.data(), std::ssize(bytes)));
    ++next_part_;
    turn_.notify_all();
  }

  void publish() override {
    const std::scoped_lock lock(mutex_);
    if (stream_) {
      store_.check("write", path_, stream_->Close());
    } else {
      // A task has written it in the group's folder.
      store_.check("write", path_, store_.system().CreateDir(store_.inner(folder_of(path_)), true));
    }
    // A rename does not replace.
    if (store_.status(path_)) store_.remove(path_);
    store_.check("write", path_, store_.system().Move(staged_, store_.inner(path_)));
    exists_ = false;
  }

  void abort() override {
    const std::scoped_lock lock(mutex_);
    is_over_ = true;
    turn_.notify_all();
    stream_.reset();
    if (std::exchange(exists_, false)) store_.check("remove", path_, store_.system().DeleteFile(staged_));
  }

  std::string hand_over() override {
    const std::scoped_lock lock(mutex_);
    store_.check("write", path_, stream_->Close());
    return staged_;
  }

 private:
  const ArrowStore& store_;
  std::string path_, staged_;
  bool exists_;
  std::mutex mutex_;
  std::condition_variable turn_;
  int next_part_ = 0;
  bool is_over_ = false;
  std::shared_ptr<arrow::io::OutputStream> stream_;
};

/// A hidden folder. Writing a file makes that again once it is gone, so only the one `open` in it says that it is open.
class HdfsGroup final : public UploadGroup {
 public:
  HdfsGroup(const ArrowStore& store, std::string folder) : store_(store), folder_(std::move(folder)) {}

  void open() const { store_.check("write", folder_, store_.system().CreateDir(store_.inner(sign()), true)); }

  std::unique_ptr<Upload> upload(const std::string& path, const std::string& /*content_type*/) const override {
    return std::make_unique<HdfsUpload>(store_, path, staged_name(store_, folder_, path));
  }

  void check_open() const override {
    if (store_.status(sign())) return;
    if (store_.status(folder_)) close([] {});
    throw store_.failure("write", folder_, "the driver has ended the COPY, or writes to another cluster");
  }

  std::unique_ptr<Upload> adopt(const std::string& path, const std::string& handed_over) override {
    return std::make_unique<HdfsUpload>(store_, path, handed_over, true);
  }

  void close(const std::function<void()>& /*progress*/) const override {
    store_.check("remove", folder_, store_.system().DeleteDir(store_.inner(folder_)));
  }

 private:
  std::string sign() const { return child_of(folder_, "open"); }

  const ArrowStore& store_;
  std::string folder_;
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
    return std::make_unique<HdfsUpload>(*this, path, staged_name(*this, folder_of(path), path));
  }

  UploadGroup::Name open_group(const std::string& place) const override {
    HdfsGroup(*this, place).open();
    return {place};
  }

  std::unique_ptr<UploadGroup> group(const UploadGroup::Name& name) const override {
    return std::make_unique<HdfsGroup>(*this, name.place);
  }

  void remove(const std::string& path) const override { check("remove", path, system().DeleteFile(inner(path))); }
};

}  // namespace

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
