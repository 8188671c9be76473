#pragma once

#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

namespace galley {

/// `memcpy` for texts, which are mostly so short that the call would cost more than the copy. Returns the end.
inline char* copy_text(char* out, std::string_view text) {
  const char* const from = text.data();
  const std::size_t size = text.size();
  const auto copy_ends = [&]<std::size_t width>() {
    std::memcpy(out, from, width);
    std::memcpy(out + size - width, from + size - width, width);
  };
  if (size >= 16) {
    if (size <= 32) {
      copy_ends.operator()<16>();
    } else {
      std::memcpy(out, from, size);
    }
  } else if (size >= 8) {
    copy_ends.operator()<8>();
  } else if (size >= 4) {
    copy_ends.operator()<4>();
  } else if (size > 0) {
    out[0] = from[0];
    out[size / 2] = from[size / 2];
    out[size - 1] = from[size - 1];
  }
  return out + size;
}

/// Owns the bytes of many texts, which stay where they are for as long as it lives.
class TextArena {
 public:
  /// Room for a text of at most `size` bytes, to be ended by `finish`.
  char* begin(std::size_t size) {
    if (static_cast<std::size_t>(end_ - next_) < size) grow(size);
    return next_;
  }

  /// The text from the last `begin` up to `end`.
  std::string_view finish(char* end) {
    const std::string_view text(next_, end);
    next_ = end;
    return text;
  }

  std::string_view copy(std::string_view text) { return finish(copy_text(begin(text.size()), text)); }

  bool empty() const { return blocks_.empty(); }
  std::size_t bytes() const { return bytes_; }

  /// Forgets the texts, and keeps the last block for new ones.
  void clear() {
    if (!blocks_.empty()) rewind();
  }

 private:
  void rewind();
  void grow(std::size_t size);

  std::vector<std::unique_ptr<char[]>> blocks_;
  char* next_ = nullptr;
  char* end_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace galley
