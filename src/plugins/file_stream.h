#pragma once

#include <istream>
#include <vector>

#include "base/file.h"

namespace galley {

/// Reads a file, local or not. A failure is thrown, and never taken for the end.
class FileStream final : private std::streambuf, public std::istream {
 public:
  explicit FileStream(std::shared_ptr<const File> file);

 private:
  int underflow() override;
  std::streampos seekoff(std::streamoff offset, seekdir from, openmode mode) override;
  std::streampos seekpos(std::streampos position, openmode mode) override { return seekoff(position, beg, mode); }

  std::shared_ptr<const File> file_;
  std::vector<char> buffer_;
  /// Where in the file the buffer ends.
  std::uint64_t next_ = 0;
};

}  // namespace galley
