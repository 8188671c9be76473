#pragma once

#include <atomic>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <vector>

#include "base/file.h"
#include "connectors/remote_store.h"

namespace galley {

/// The memory and the requests that all the uploads of a statement share.
class UploadRoom {
 public:
  /// Bytes that wait on the disk. The file goes with the last of them.
  struct Parked {
    std::shared_ptr<const File> file;
    std::uint64_t offset = 0;
    std::size_t size = 0;
  };

  UploadRoom(std::size_t memory_limit, std::function<void()> check);

  /// Counts the memory of parts that are not yet full, and returns whether it is still within its limit.
  bool hold(std::ptrdiff_t more_bytes) { return (held_bytes_ += more_bytes) <= share_; }
  Parked park(std::string_view bytes);

  /// Waits for room, and then calls `start`, which sends so many bytes. An earlier failure is thrown here.
  void send(std::size_t bytes, const std::function<std::shared_future<void>()>& start);
  void wait_for_all();

 private:
  struct Request {
    std::shared_future<void> done;
    std::size_t bytes = 0;
  };

  void wait_until(const std::function<bool()>& has_room);

  /// For the parts that are being filled, and as much for those on their way.
  std::ptrdiff_t share_;
  std::function<void()> check_;
  std::atomic<std::ptrdiff_t> held_bytes_ = 0;

  std::mutex parking_mutex_;
  std::shared_ptr<File> parking_;

  std::mutex sending_mutex_;
  std::deque<Request> requests_;
  std::size_t sending_bytes_ = 0;
};

/// Cuts what is written into the parts of an upload. One thread uses it at a time.
class UploadedFile final : public File::Remote {
 public:
  UploadedFile(std::shared_ptr<Upload> upload, std::shared_ptr<UploadRoom> room)
      : upload_(std::move(upload)), room_(std::move(room)) {}

  std::uint64_t size() const override { return size_; }
  std::size_t read_at(std::uint64_t offset, std::span<char> into) const override;
  void write(std::string_view bytes) override;
  /// Sends the last part, unless that was done.
  void sync() override;

 private:
  void send_part();

  std::shared_ptr<Upload> upload_;
  std::shared_ptr<UploadRoom> room_;
  std::uint64_t size_ = 0;
  int sent_parts_ = 0;
  bool is_complete_ = false;
  // The part that is being filled.
  std::vector<UploadRoom::Parked> parked_;
  std::vector<std::string> held_;
  std::size_t held_bytes_ = 0;
};

}  // namespace galley
