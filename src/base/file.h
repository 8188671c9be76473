#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace galley {

/// An open local file. Every failure is an `Error` that names the path.
class File {
 public:
  static File open(const std::string& path);
  /// Creates the file if need be. Writes go to its end.
  static File append_to(const std::string& path);
  /// A file without a name in the system's temporary folder, which goes away however the process ends.
  static File temporary();

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  const std::string& path() const { return path_; }
  std::uint64_t size() const;

  /// Fills `into` unless the file ends first, and returns the count. Several threads may read at once.
  std::size_t read_at(std::uint64_t offset, std::span<char> into) const;
  /// All that is left. Works on pipes too.
  std::string read_all();

  void write(std::string_view bytes);
  /// Lets the disk work on what was written while we go on, so that `sync` has little left to wait for.
  void start_sync();
  void sync();

 private:
  File(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}

  int descriptor_;
  std::string path_;
};

}  // namespace galley
