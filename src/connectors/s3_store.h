#pragma once

#include <arrow/filesystem/s3fs.h>
#include <aws/s3/S3Client.h>

#include "connectors/arrow_store.h"
#include "connectors/remote_path.h"

// Arrow's file system finds the keys, lists folders and reads. The rest goes to the AWS client that Arrow is built on:
// Arrow's stream sends its last part only as it publishes, and cannot be aborted once that has failed; its delete
// leaves a marker for the folder; and it cannot list by the start of a name.
namespace galley {

class S3Store final : public ArrowStore {
 public:
  S3Store(const std::shared_ptr<arrow::fs::S3FileSystem>& system, S3Settings settings);

  std::string inner(const std::string& path) const override;
  Error failure(std::string_view action, const std::string& path, std::string cause) const override;

  std::optional<FileEntry> status(const std::string& path) const override;
  std::vector<FileEntry> list_starting(const std::string& start) const override;
  Version version(const std::string& path) const override;
  void remove(const std::string& path) const override;

  // These are in s3_upload.cpp.
  std::unique_ptr<Upload> upload(const std::string& path, const std::string& content_type) const override;
  UploadGroup::Name open_group(const std::string& place) const override;
  std::unique_ptr<UploadGroup> group(const UploadGroup::Name& name) const override;

  template <class Outcome>
  auto result_of(std::string_view action, const std::string& path, Outcome outcome) const {
    if (outcome.IsSuccess()) return outcome.GetResultWithOwnership();
    const auto& error = outcome.GetError();
    const auto status = static_cast<int>(error.GetResponseCode());
    throw failure(action, path,
                  status > 0 ? formatted("HTTP {} {}: {}", status, error.GetExceptionName(), error.GetMessage())
                             : error.GetMessage());
  }

  const Aws::S3::S3Client client;

 private:
  S3Settings settings_;
};

template <class Request>
Request request_for(const std::string& path) {
  const RemotePath remote(path);
  Request request;
  request.SetBucket(remote.host);
  request.SetKey(remote.key);
  return request;
}

}  // namespace galley
