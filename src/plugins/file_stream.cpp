#include "plugins/file_stream.h"

#include <algorithm>

namespace galley {

FileStream::FileStream(std::shared_ptr<const File> file) : std::istream(this), file_(std::move(file)) {
  // Each read of a remote file is a request.
  const std::uint64_t most_bytes = file_->is_remote() ? 8 << 20 : 256 << 10;
  buffer_.resize(std::clamp<std::uint64_t>(file_->size(), 1, most_bytes));
  exceptions(badbit);
}

int FileStream::underflow() {
  const std::size_t count = file_->read_at(next_, buffer_);
  next_ += count;
  setg(buffer_.data(), buffer_.data(), buffer_.data() + count);
  return count == 0 ? EOF : static_cast<unsigned char>(buffer_.front());
}

std::streampos FileStream::seekoff(std::streamoff offset, seekdir from, openmode /*mode*/) {
  const auto next = static_cast<std::streamoff>(next_);
  if (from == cur) offset += next - (egptr() - gptr());
  if (from == end) offset += static_cast<std::streamoff>(file_->size());
  if (offset < 0) return -1;
  if (offset <= next && next - offset <= egptr() - eback()) {
    setg(eback(), egptr() - (next - offset), egptr());
  } else {
    setg(nullptr, nullptr, nullptr);
    next_ = offset;
  }
  return offset;
}

}  // namespace galley
