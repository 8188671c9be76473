#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace galley {

/// An open file. Every failure is an `Error` that names the path.
class File {
 public:
  /// Stands behind a file that is not local. Each call does what that of the same name does.
  class Remote {
   public:
    virtual ~Remote() = default;
    virtual std::uint64_t size() const = 0;
    virtual std::size_t read_at(std::uint64_t offset, std::span<char> into) const = 0;
    virtual void will_read(std::uint64_t /*offset*/, std::uint64_t /*bytes*/) const {}
    virtual void write(std::string_view bytes) = 0;
    virtual void sync() = 0;
  };

  File(std::string uri, std::shared_ptr<Remote> remote) : path_(std::move(uri)), remote_(std::move(remote)) {}

  static File open(const std::string& path);
  /// Creates the file if need be. Writes go to its end.
  static File append_to(const std::string& path);
  /// A file without a name in the system's temporary folder, which goes away however the process ends.
  static File temporary();

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  const std::string& path() const { return path_; }
  bool is_remote() const { return remote_ != nullptr; }
  std::uint64_t size() const;

  /// Fills `into` unless the file ends first, and returns the count. Several threads may read at once.
  std::size_t read_at(std::uint64_t offset, std::span<char> into) const;
  /// A hint that these bytes are next, for a file that is better fetched in few, large pieces.
  void will_read(std::uint64_t offset, std::uint64_t bytes) const;
  /// All that is left of a local file. Works on pipes too.
  std::string read_all();

  void write(std::string_view bytes);
  /// Lets the disk work on what was written while we go on, so that `sync` has little left to wait for.
  void start_sync();
  void sync();

 private:
  File(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}

  int descriptor_ = -1;
  std::string path_;
  std::shared_ptr<Remote> remote_;
};

}  // namespace galley
