#include "connectors/remote_object.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <utility>

#include "base/process_memory.h"
#include "connectors/remote_calls.h"
#include "connectors/remote_store.h"

namespace galley {
namespace {

std::atomic<std::uint64_t> bytes_of_pieces = 0;

/// Keeps the latest edges of all objects alive.
struct KeptEdges {
  const std::uint64_t max_bytes = std::clamp<std::uint64_t>(process_memory_limit() / 32, 8 << 20, 32 << 20);

  void add(PiecePtr piece) {
    bytes += piece->end - piece->begin;
    pieces.push_back(std::move(piece));
    for (; bytes > max_bytes; pieces.pop_front()) bytes -= pieces.front()->end - pieces.front()->begin;
  }

  std::recursive_mutex mutex;
  std::deque<PiecePtr> pieces;
  std::uint64_t bytes = 0;
};

KeptEdges& kept_edges() {
  static KeptEdges kept;
  return kept;
}

}  // namespace

Piece::Piece(std::uint64_t begin, std::uint64_t end, Bytes bytes) : begin(begin), end(end), bytes(std::move(bytes)) {
  bytes_of_pieces += end - begin;
}

Piece::~Piece() { bytes_of_pieces -= end - begin; }

std::uint64_t Piece::total_bytes() { return bytes_of_pieces; }

PiecePtr RemoteObject::fetch(std::uint64_t begin, std::uint64_t end) {
  // A read does not tell which version it got, so it lies between two looks at that. One that gets all needs only the
  // second, since it cannot be mixed with another.
  auto bytes = in_background([self = shared_from_this(), begin, size = end - begin] {
    if (size < self->size_) self->check_version(true);
    const std::shared_ptr<char[]> buffer = std::make_unique_for_overwrite<char[]>(size);
    self->store_.read(self->path_, self->size_, begin, {buffer.get(), size});
    self->check_version(false);
    return std::shared_ptr<const char[]>(buffer);
  });
  return std::make_shared<const Piece>(begin, end, std::move(bytes));
}

FileVersion RemoteObject::version() {
  const std::scoped_lock lock(tag_mutex_);
  return {path_, size_, tag_, storage_};
}

void RemoteObject::check_version(bool only_if_unknown) {
  if (const std::scoped_lock lock(tag_mutex_); only_if_unknown && tag_) return;
  const RemoteStore::Version now = store_.version(path_);
  const std::scoped_lock lock(tag_mutex_);
  if (!tag_) tag_ = now.tag;
  if (now.size != size_ || now.tag != *tag_) {
    throw Error(Code::io, "cannot read {}: it has changed since it was found", path_);
  }
}

std::optional<RemoteObject::Edge> RemoteObject::edge_at(std::uint64_t offset) const {
  if (is_small()) return Edge::head;
  if (offset >= size_ - tail_bytes) return Edge::tail;
  return offset < head_bytes ? std::optional(Edge::head) : std::nullopt;
}

PiecePtr RemoteObject::edge(Edge which) {
  if (is_small()) which = Edge::head;
  const std::scoped_lock lock(kept_edges().mutex);
  std::weak_ptr<const Piece>& known = edges_[std::to_underlying(which)];
  if (PiecePtr piece = known.lock()) return piece;
  PiecePtr piece = which == Edge::head ? fetch(0, std::min(size_, head_bytes)) : fetch(size_ - tail_bytes, size_);
  known = piece;
  kept_edges().add(piece);
  return piece;
}

PiecePtr RemoteObject::edge_in_turn(Edge which) {
  const std::scoped_lock lock(kept_edges().mutex);
  if (is_small()) which = edge_before_;
  PiecePtr piece = edge(which);
  const std::size_t run = std::exchange(read_before_, 0);
  std::shared_ptr<RemoteObject> next = next_.lock();
  if (next) {
    next->read_before_ = run + 1;
    next->edge_before_ = which;
  }
  for (std::size_t ahead = 0; next && ahead < std::min(run, max_calls_at_once); ++ahead, next = next->next_.lock()) {
    if (next->size_ > 0) next->edge(which);
  }
  return piece;
}

void RemoteObject::precede(const std::shared_ptr<RemoteObject>& next) {
  const std::scoped_lock lock(kept_edges().mutex);
  next_ = next;
}

}  // namespace galley
