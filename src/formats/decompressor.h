#pragma once

#include <algorithm>
#include <utility>

#include "formats/codec.h"
#include "formats/expansion.h"

// What the decoders of all codecs share.
namespace galley {

inline constexpr std::size_t read_ahead_bytes = 256 << 10;
/// zlib and bzip2 count in 32 bits.
inline constexpr std::size_t max_step_bytes = 1 << 30;
/// For a piece of Snappy or LZ4 data, which is unpacked whole. Hadoop's are 256 KiB unless it is told otherwise.
inline constexpr std::size_t max_unpacked_bytes = 256 << 20;

/// The bytes of a compressed file, in order.
class PackedInput {
 public:
  PackedInput(std::shared_ptr<const File> file, std::string_view format)
      : file_(std::move(file)), format_(format), size_(file_->size()) {}

  /// What comes next: at least `wanted` bytes, unless the file has fewer. They last until the next call.
  std::string_view peek(std::size_t wanted = 1) {
    if (buffer_.size() - used_ < wanted && offset_ < size_) {
      buffer_.erase(0, std::exchange(used_, 0));
      const std::size_t kept = buffer_.size();
      buffer_.resize(kept + std::min<std::uint64_t>(std::max(wanted - kept, read_ahead_bytes), size_ - offset_));
      const std::span room = std::span(buffer_).subspan(kept);
      if (file_->read_at(offset_, room) < room.size()) throw truncated();
      offset_ += room.size();
    }
    return std::string_view(buffer_).substr(used_);
  }

  void skip(std::size_t count) { used_ += count; }
  std::uint64_t consumed() const { return offset_ - (buffer_.size() - used_); }

  std::string_view take(std::size_t count) {
    if (count > size_ - offset_ + (buffer_.size() - used_)) throw truncated();
    check_block_size(count);
    const std::string_view bytes = peek(count).substr(0, count);
    skip(count);
    return bytes;
  }

  void check_block_size(std::size_t size) const {
    if (size > max_unpacked_bytes) throw damaged(formatted("a block is longer than {} bytes", max_unpacked_bytes));
  }

  Error damaged(std::string_view cause) const {
    return {Code::data, "cannot read {}: it is damaged, or is not {} data ({})", file_->path(), format_, cause};
  }
  Error too_dense() const {
    return Error(Code::limit, "cannot read {}: its first {}", file_->path(), expansion_cause(consumed()))
        .hint("if that is meant, decompress the file first");
  }
  Error truncated() const {
    return {Code::data, "cannot read {}: it is truncated, or is not {} data", file_->path(), format_};
  }

 private:
  std::shared_ptr<const File> file_;
  std::string_view format_;
  std::uint64_t size_;
  std::uint64_t offset_ = 0;
  std::string buffer_;
  std::size_t used_ = 0;
};

/// Reads any number of members, which must end where the file does.
class Decompressor : public ByteStream {
 public:
  explicit Decompressor(PackedInput input) : input_(std::move(input)) {}
  Decompressor(const Decompressor&) = delete;

  std::size_t read(std::span<char> into) final {
    std::size_t done = 0;
    while (done < into.size() && (in_member_ || !input_.peek().empty())) {
      const bool starved = input_.peek().empty();
      const Step step = decode(into.subspan(done, std::min(into.size() - done, max_step_bytes)));
      in_member_ = !step.member_ended;
      if (starved && in_member_ && step.produced == 0) throw input_.truncated();
      done += step.produced;
      produced_ += step.produced;
      if (expands_too_far(input_.consumed(), produced_)) throw input_.too_dense();
    }
    return done;
  }

  std::uint64_t produced() const { return produced_; }
  /// Whether it will pass the limit if it goes on as it has so far.
  bool is_dense() const { return produced_ / max_expansion_ratio > input_.consumed(); }

 protected:
  struct Step {
    std::size_t produced;
    /// And all of its bytes were handed out.
    bool member_ended;
  };

  virtual Step decode(std::span<char> into) = 0;

  PackedInput input_;

 private:
  bool in_member_ = false;
  std::uint64_t produced_ = 0;
};

}  // namespace galley
