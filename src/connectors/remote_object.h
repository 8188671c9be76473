#pragma once

#include <array>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "connectors/input_file.h"

namespace galley {

class RemoteStore;

/// A range of a remote file, which is on its way or has come.
struct Piece {
  using Bytes = std::shared_future<std::shared_ptr<const char[]>>;

  Piece(std::uint64_t begin, std::uint64_t end, Bytes bytes);
  Piece(const Piece&) = delete;
  ~Piece();

  /// Of all the pieces that there are.
  static std::uint64_t total_bytes();

  bool holds(std::uint64_t offset) const { return offset >= begin && offset < end; }

  std::uint64_t begin, end;
  Bytes bytes;
};

using PiecePtr = std::shared_ptr<const Piece>;

/// One version of a file on a server: the one that is given, or else read first. A piece of any other is an error.
class RemoteObject final : public std::enable_shared_from_this<RemoteObject> {
 public:
  /// The start, with a header, and the end, with a footer, are read again and again, so the latest ones are kept.
  enum class Edge : std::uint8_t { head, tail };

  RemoteObject(const RemoteStore& store, FileVersion version)
      : store_(store),
        storage_(std::move(version.storage)),
        path_(std::move(version.path)),
        size_(version.size),
        tag_(std::move(version.tag)) {}

  const std::string& path() const { return path_; }
  std::uint64_t size() const { return size_; }

  FileVersion version();
  /// Asks the server. It is an error if the file has changed.
  void check_version(bool only_if_unknown);

  /// Starts a request.
  PiecePtr fetch(std::uint64_t begin, std::uint64_t end);

  /// Whether its head is all of it.
  bool is_small() const { return size_ <= head_bytes; }
  std::optional<Edge> edge_at(std::uint64_t offset) const;
  PiecePtr edge(Edge which);
  /// The same, for a reader that may be going from file to file. If it is, the next files' edges are asked for too.
  PiecePtr edge_in_turn(Edge which);
  void precede(const std::shared_ptr<RemoteObject>& next);

 private:
  static constexpr std::uint64_t head_bytes = 256 << 10;
  static constexpr std::uint64_t tail_bytes = 64 << 10;

  const RemoteStore& store_;
  std::shared_ptr<const Options> storage_;
  std::string path_;
  std::uint64_t size_;

  std::mutex tag_mutex_;
  std::optional<std::string> tag_;

  // One lock guards these in all objects.
  std::weak_ptr<RemoteObject> next_;
  std::array<std::weak_ptr<const Piece>, 2> edges_;
  /// Of how many files just before this one an edge was read, and which.
  std::size_t read_before_ = 0;
  Edge edge_before_ = Edge::head;
};

/// A file whose reads are served from few, large requests. The ranges named to `will_read` are fetched ahead of the
/// reads in them, starting with the next read, which may be an empty one.
File open_remote(std::shared_ptr<RemoteObject> object);

}  // namespace galley
