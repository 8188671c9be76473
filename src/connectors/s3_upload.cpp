#include <aws/core/utils/StringUtils.h>
#include <aws/core/utils/stream/PreallocatedStreamBuf.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/ListMultipartUploadsRequest.h>
#include <aws/s3/model/UploadPartRequest.h>

#include <mutex>
#include <set>

#include "connectors/remote_calls.h"
#include "connectors/s3_store.h"
#include "data/wire.h"

// A listing of unfinished uploads does not say whose they are. So each of a group gets a marker: a further upload,
// which is never completed, with the key `PLACE/ID/PATH`, whose PATH starts at the folder of PLACE. The group is open
// for as long as the one with the key `PLACE`.
namespace galley {
namespace {

namespace model = Aws::S3::Model;
using Aws::Utils::StringUtils;

/// An upload that has been started.
struct Started {
  std::string path, id;
};

auto start_upload(const S3Store& store, const std::string& path, const std::string& content_type = {}) {
  auto request = request_for<model::CreateMultipartUploadRequest>(path);
  if (!content_type.empty()) request.SetContentType(content_type);
  return store.client.CreateMultipartUpload(request);
}

auto upload_part(const S3Store& store, const Started& upload, int part, std::string_view bytes) {
  auto request = request_for<model::UploadPartRequest>(upload.path);
  request.SetUploadId(upload.id);
  request.SetPartNumber(part + 1);
  request.SetContentLength(std::ssize(bytes));
  // The stream only reads.
  Aws::Utils::Stream::PreallocatedStreamBuf body(reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data())),
                                                 bytes.size());
  request.SetBody(std::make_shared<Aws::IOStream>(&body));
  return store.client.UploadPart(request);
}

bool finds_nothing(const auto& outcome) {
  return !outcome.IsSuccess() && outcome.GetError().GetResponseCode() == Aws::Http::HttpResponseCode::NOT_FOUND;
}

void abort_upload(const S3Store& store, const Started& upload) {
  if (upload.id.empty()) return;
  auto request = request_for<model::AbortMultipartUploadRequest>(upload.path);
  request.SetUploadId(upload.id);
  auto outcome = store.client.AbortMultipartUpload(request);
  if (!finds_nothing(outcome)) store.result_of("abort the upload of", upload.path, std::move(outcome));
}

class S3Upload final : public Upload {
 public:
  /// `place` is that of its group, if it has one.
  S3Upload(const S3Store& store, std::string path, std::string content_type, std::string place = {})
      : store_(store), own_{std::move(path)}, content_type_(std::move(content_type)), place_(std::move(place)) {}

  void take_over(const std::string& handed_over) { Decoder(handed_over).fill(own_.id, tags_); }
  const std::string& id() const { return own_.id; }

  void send(int part, std::string_view bytes) override {
    constexpr int max_parts = 10'000;
    if (part >= max_parts)
      throw store_.failure("write", own_.path, "it has too many parts").hint("write more partitions");
    start();
    const auto result = store_.result_of("write", own_.path, upload_part(store_, own_, part, bytes));
    const std::scoped_lock lock(mutex_);
    if (part >= std::ssize(tags_)) tags_.resize(part + 1);
    tags_[part] = result.GetETag();
  }

  void publish() override {
    const std::scoped_lock lock(mutex_);
    model::CompletedMultipartUpload parts;
    for (int number = 0; const std::string& tag : tags_) {
      parts.AddParts(model::CompletedPart().WithPartNumber(++number).WithETag(tag));
    }
    auto request = request_for<model::CompleteMultipartUploadRequest>(own_.path);
    request.SetUploadId(own_.id);
    request.SetMultipartUpload(std::move(parts));
    store_.result_of("write", own_.path, store_.client.CompleteMultipartUpload(request));
    is_over_ = true;
  }

  void abort() override {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(is_over_, true)) return;
    abort_upload(store_, own_);
    abort_upload(store_, marker_);
  }

  std::string hand_over() override {
    const std::scoped_lock lock(mutex_);
    return encoded(own_.id, tags_);
  }

 private:
  void start() {
    const std::scoped_lock lock(mutex_);
    if (is_over_) throw store_.failure("write", own_.path, "it was given up");
    if (!own_.id.empty()) return;
    own_.id = store_.result_of("write", own_.path, start_upload(store_, own_.path, content_type_)).GetUploadId();
    if (place_.empty()) return;
    marker_.path = formatted("{}/{}/{}", place_, StringUtils::URLEncode(own_.id.c_str()),
                             own_.path.substr(folder_of(place_).size()));
    // Its key may be too long where that of the file is not, and it serves only to clear up.
    const auto outcome = start_upload(store_, marker_.path);
    if (outcome.IsSuccess()) marker_.id = outcome.GetResult().GetUploadId();
  }

  const S3Store& store_;
  Started own_, marker_;
  std::string content_type_, place_;
  std::mutex mutex_;
  /// One for each part.
  std::vector<std::string> tags_;
  bool is_over_ = false;
};

class S3Group final : public UploadGroup {
 public:
  S3Group(const S3Store& store, const Name& name) : store_(store), sign_{name.place, name.id} {}

  std::unique_ptr<Upload> upload(const std::string& path, const std::string& content_type) const override {
    return std::make_unique<S3Upload>(store_, path, content_type, sign_.path);
  }

  // To list its parts would take a further permission.
  void check_open() const override {
    auto outcome = upload_part(store_, sign_, 0, "");
    if (finds_nothing(outcome)) {
      throw store_.failure("write", folder_of(sign_.path),
                           "the driver has ended the COPY, or writes to another server");
    }
    store_.result_of("write", folder_of(sign_.path), std::move(outcome));
  }

  std::unique_ptr<Upload> adopt(const std::string& path, const std::string& handed_over) override {
    auto upload = std::make_unique<S3Upload>(store_, path, "");
    upload->take_over(handed_over);
    adopted_.insert(upload->id());
    return upload;
  }

  void close(const std::function<void()>& progress) const override {
    abort_upload(store_, sign_);
    std::vector<Started> markers = list_markers(true, progress);
    // MinIO takes a prefix for a whole key.
    if (markers.empty()) markers = list_markers(false, progress);
    call_side_by_side(markers.size(), [&](std::size_t i) {
      const std::string rest = markers[i].path.substr(sign_.path.size() + 1);
      const std::size_t slash = rest.find('/');
      const Started marked{folder_of(sign_.path) + rest.substr(slash + 1),
                           StringUtils::URLDecode(rest.substr(0, slash).c_str())};
      if (!adopted_.contains(marked.id)) abort_upload(store_, marked);
      abort_upload(store_, markers[i]);
      progress();
    });
  }

 private:
  std::vector<Started> list_markers(bool by_prefix, const std::function<void()>& progress) const {
    const RemotePath remote(sign_.path);
    const std::string start = remote.key + '/';
    model::ListMultipartUploadsRequest request;
    request.SetBucket(remote.host);
    if (by_prefix) request.SetPrefix(start);
    std::vector<Started> markers;
    while (true) {
      auto outcome = store_.client.ListMultipartUploads(request);
      // Keys that may list only a part of the bucket have had their answer.
      if (!by_prefix && !outcome.IsSuccess()) return markers;
      const auto page = store_.result_of("list the uploads in", folder_of(sign_.path), std::move(outcome));
      progress();
      for (const model::MultipartUpload& upload : page.GetUploads()) {
        if (!upload.GetKey().starts_with(start)) continue;
        markers.push_back({sign_.path + upload.GetKey().substr(remote.key.size()), upload.GetUploadId()});
      }
      if (!page.GetIsTruncated() || page.GetNextUploadIdMarker() == request.GetUploadIdMarker()) return markers;
      request.SetKeyMarker(page.GetNextKeyMarker());
      request.SetUploadIdMarker(page.GetNextUploadIdMarker());
    }
  }

  const S3Store& store_;
  Started sign_;
  std::set<std::string> adopted_;
};

}  // namespace

std::unique_ptr<Upload> S3Store::upload(const std::string& path, const std::string& content_type) const {
  return std::make_unique<S3Upload>(*this, path, content_type);
}

UploadGroup::Name S3Store::open_group(const std::string& place) const {
  return {place, result_of("write", folder_of(place), start_upload(*this, place)).GetUploadId()};
}

std::unique_ptr<UploadGroup> S3Store::group(const UploadGroup::Name& name) const {
  return std::make_unique<S3Group>(*this, name);
}

}  // namespace galley
