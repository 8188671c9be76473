#pragma once

#include <functional>
#include <memory>
#include <string>

#include "formats/codec.h"
#include "spi/sink.h"

// Part files of lines, whatever their format.
namespace galley {

/// Gathers the lines of batches.
class LineBuffer {
 public:
  virtual ~LineBuffer() = default;

  virtual void add(const Batch& batch) = 0;
  virtual std::string_view text() const = 0;
  virtual std::size_t capacity() const = 0;
  /// Forgets the text, and frees its memory.
  virtual void clear() = 0;
};

struct TextParts {
  /// Comes before the codec's. Only parts that have it are replaced.
  std::string extension;
  Codec codec = Codec::none;
  /// What each part begins with.
  std::string header;
  /// What stands between the texts of two buffers, and what each part ends with.
  std::string separator, footer;
  std::function<std::unique_ptr<LineBuffer>()> make_lines;
};

/// The handle has the option `overwrite`.
std::unique_ptr<const Sink> text_sink(const SinkHandle& handle, TextParts parts);

}  // namespace galley
