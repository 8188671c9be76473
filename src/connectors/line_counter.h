#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "connectors/text_file.h"

// Turns positions in a text into line numbers. LF, CRLF and CR each end a line, inside quotes too.
namespace galley {

/// Goes through a text once.
class LineWalk {
 public:
  /// `stream` gives the text from `start` on.
  explicit LineWalk(std::unique_ptr<ByteStream> stream, LineMark start = {})
      : stream_(std::move(stream)), mark_(start) {}

  /// The position is not before the last one. It may be past the end.
  const LineMark& advance(std::uint64_t position);

 private:
  std::unique_ptr<ByteStream> stream_;
  LineMark mark_;
  /// Its first byte is the last one of the read before, as a CRLF may lie across the two.
  std::string buffer_ = std::string(1 + (64 << 10), 0);
  std::size_t used_ = 0;
  std::size_t filled_ = 0;
};

/// Serves the threads that read one file. However many lines they ask for, it reads the text about twice at most.
class LineCounter {
 public:
  explicit LineCounter(std::shared_ptr<const TextFile> file) : file_(std::move(file)) {}

  /// The positions ascend. Unless the file is plain, they do so from call to call too.
  std::vector<std::uint64_t> lines_of(std::span<const std::uint64_t> positions);

 private:
  LineWalk walk_from(const LineMark& mark) const;

  std::shared_ptr<const TextFile> file_;
  std::mutex mutex_;
  std::shared_ptr<const File> opened_;
  std::optional<LineWalk> foremost_;
  /// At equal distances, as far as `foremost_` has come in a plain file.
  std::vector<LineMark> marks_;
};

}  // namespace galley
