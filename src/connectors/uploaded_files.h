#pragma once

#include <map>

#include "connectors/uploads.h"
#include "spi/sink.h"

namespace galley {

/// What the outputs of one statement share in one process.
struct UploadingStatement {
  explicit UploadingStatement(const WriteContext& context)
      : room(context.memory_limit, context.check), console(context.console) {}

  UploadRoom room;
  Console& console;
  std::vector<std::string> published_folders;
  /// Why an abort failed. The others would only wait as long, to fail alike.
  std::string failure_of_abort;
};

/// The unpublished files of one destination.
class UploadedFiles {
 public:
  using Start = std::function<std::unique_ptr<Upload>(const std::string& path)>;
  /// By their names below the destination.
  using Uploads = std::map<std::string, std::shared_ptr<Upload>>;

  UploadedFiles(std::string folder, bool is_one_file, std::shared_ptr<UploadingStatement> statement)
      : folder_(std::move(folder)), is_one_file_(is_one_file), statement_(std::move(statement)) {}

  const Uploads& uploads() const { return uploads_; }

  /// Any thread may call this.
  File append_to(const std::string& name, const Start& start);
  /// Takes one whose parts have been sent by another process.
  void adopt(const std::string& name, const Start& start);
  /// Waits until all that was written has been sent.
  void complete();
  /// They have been published, or handed over.
  void release() { uploads_.clear(); }

  /// Aborts the uploads and then closes the group, which may be null, for as long as the server answers. A failure is
  /// a warning.
  void clear_up(const std::shared_ptr<const UploadGroup>& group);

 private:
  std::string path_of(const std::string& name) const;
  void abort(const std::shared_ptr<const UploadGroup>& group) const;

  std::string folder_;
  bool is_one_file_;
  std::shared_ptr<UploadingStatement> statement_;
  std::mutex mutex_;
  Uploads uploads_;
  /// Those that this process writes.
  std::map<std::string, std::shared_ptr<UploadedFile>> files_;
};

}  // namespace galley
