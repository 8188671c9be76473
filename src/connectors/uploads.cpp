#include "connectors/uploads.h"

#include <algorithm>
#include <utility>

#include "connectors/remote_calls.h"

namespace galley {
namespace {

constexpr std::size_t part_bytes = 15 << 20;
constexpr std::size_t most_parts_in_memory = 4;
constexpr std::uint64_t parking_file_bytes = 64 << 20;

std::string joined_part(std::size_t size, const std::vector<UploadRoom::Parked>& parked,
                        std::vector<std::string> held) {
  std::string part;
  part.reserve(size);
  for (const auto& [file, offset, bytes] : parked) {
    part.resize(part.size() + bytes);
    require(file->read_at(offset, std::span(part).last(bytes)) == bytes, "a temporary file was cut short");
  }
  for (std::string& bytes : held) part += std::exchange(bytes, {});
  return part;
}

}  // namespace

UploadRoom::UploadRoom(std::size_t memory_limit, std::function<void()> check)
    : share_(static_cast<std::ptrdiff_t>(std::clamp(memory_limit / 8, part_bytes, most_parts_in_memory * part_bytes))),
      check_(std::move(check)) {}

UploadRoom::Parked UploadRoom::park(std::string_view bytes) {
  const std::scoped_lock lock(parking_mutex_);
  if (!parking_ || parking_->size() >= parking_file_bytes) parking_ = std::make_shared<File>(File::temporary());
  const std::uint64_t offset = parking_->size();
  parking_->write(bytes);
  return {parking_, offset, bytes.size()};
}

void UploadRoom::send(std::size_t bytes, const std::function<std::shared_future<void>()>& start) {
  const std::scoped_lock lock(sending_mutex_);
  wait_until(
      [&] { return requests_.size() < max_calls_at_once && std::cmp_less_equal(sending_bytes_ + bytes, share_); });
  requests_.push_back({start(), bytes});
  sending_bytes_ += bytes;
}

void UploadRoom::wait_for_all() {
  const std::scoped_lock lock(sending_mutex_);
  wait_until([&] { return requests_.empty(); });
}

void UploadRoom::wait_until(const std::function<bool()>& has_room) {
  while (true) {
    for (auto request = requests_.begin(); request != requests_.end();) {
      if (!is_ready(request->done)) {
        ++request;
        continue;
      }
      // One that has failed stays, so that it fails all who come later.
      awaited(request->done);
      sending_bytes_ -= request->bytes;
      request = requests_.erase(request);
    }
    if (has_room()) return;
    check_();
    requests_.front().done.wait_for(time_between_checks);
  }
}

std::size_t UploadedFile::read_at(std::uint64_t /*offset*/, std::span<char> /*into*/) const {
  throw Error(Code::internal, "internal error: an upload was read");
}

void UploadedFile::write(std::string_view bytes) {
  require(!is_complete_ || bytes.empty(), "a complete upload was written to");
  while (!bytes.empty()) {
    const std::string_view some = bytes.substr(0, part_bytes - size_ % part_bytes);
    bytes.remove_prefix(some.size());
    size_ += some.size();
    held_.emplace_back(some);
    held_bytes_ += some.size();
    const bool fits = room_->hold(std::ssize(some));
    if (size_ % part_bytes == 0) {
      send_part();
    } else if (!fits) {
      // A server takes no small parts, and there may be thousands of files.
      for (const std::string& waiting : std::exchange(held_, {})) parked_.push_back(room_->park(waiting));
      room_->hold(-static_cast<std::ptrdiff_t>(std::exchange(held_bytes_, 0)));
    }
  }
}

void UploadedFile::sync() {
  if (!std::exchange(is_complete_, true) && (size_ == 0 || size_ % part_bytes != 0)) send_part();
}

void UploadedFile::send_part() {
  const std::size_t size = size_ - static_cast<std::uint64_t>(sent_parts_) * part_bytes;
  room_->send(size, [&] {
    return in_background([upload = upload_, number = sent_parts_, size, parked = std::exchange(parked_, {}),
                          held = std::exchange(held_, {})] mutable {
      const std::string part = joined_part(size, std::exchange(parked, {}), std::move(held));
      upload->send(number, part);
    });
  });
  ++sent_parts_;
  room_->hold(-static_cast<std::ptrdiff_t>(std::exchange(held_bytes_, 0)));
}

}  // namespace galley
