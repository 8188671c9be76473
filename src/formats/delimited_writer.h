#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "data/batch.h"

// Rows as lines of text.
namespace galley {

/// The delimiter that an `@delimiter` gives, which is its first character. An empty one is an error.
std::string delimiter_of(std::string_view option);

/// Appends a field, in quotes only if it holds the delimiter, a quote or a line break.
void append_field(std::string& out, std::string_view field, std::string_view delimiter);

/// Gathers the lines of batches, as well-formed UTF-8.
class DelimitedWriter {
 public:
  /// Without a delimiter the batches have one String column, which is written as it is.
  explicit DelimitedWriter(std::string delimiter) : delimiter_(std::move(delimiter)) {}

  void add(const Batch& batch);

  std::string_view text() const { return {buffer_.get(), size_}; }
  std::size_t capacity() const { return capacity_; }

  /// Forgets the text, and frees its memory.
  void clear();

 private:
  /// Room for `bytes` after the text.
  char* room_for(std::size_t bytes);

  std::string delimiter_;
  std::unique_ptr<char[]> buffer_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  /// Whether a batch has needed quotes or mending, as the next is then likely to.
  bool careful_ = false;
};

}  // namespace galley
