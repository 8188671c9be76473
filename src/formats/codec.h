#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/file.h"

// The compression and the encodings of text files.
namespace galley {

enum class Codec { none, gzip, bzip2, snappy, lz4, zstd, deflate };

/// By the suffix, in any case.
Codec codec_of_file(std::string_view name);
/// For the words of `@codec`: NONE, GZ, BZ2, SNAPPY, LZ4 and ZST.
std::optional<Codec> codec_named(std::string_view word);
/// `.gz`, or nothing for `none`.
std::string_view suffix_of(Codec codec);

class ByteStream {
 public:
  virtual ~ByteStream() = default;
  /// Fills `into` unless the stream ends first, and returns the count.
  virtual std::size_t read(std::span<char> into) = 0;
};

/// The plain bytes of a file, in bounded memory. A damaged or truncated file is an error that names it.
std::unique_ptr<ByteStream> decompressed(std::shared_ptr<const File> file, Codec codec);

/// Appends `plain` as a unit that stands alone (a gzip member, a zstd frame, Hadoop blocks), so units can be made in
/// parallel and follow each other in a file. The unit of an empty text is a valid file without content.
void append_compressed(std::string& out, std::string_view plain, Codec codec);

/// Whether an `@encoding` is UTF-8. A name that iconv does not know is an error.
bool is_utf8_encoding(const std::string& encoding);

/// A stream in `encoding` as UTF-8. Bytes that are invalid in it are an error at `PATH:LINE`.
std::unique_ptr<ByteStream> transcoded(std::unique_ptr<ByteStream> stream, const std::string& encoding,
                                       const std::string& path);

}  // namespace galley
