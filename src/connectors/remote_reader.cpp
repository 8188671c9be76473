#include <algorithm>
#include <cstring>
#include <ranges>
#include <vector>

#include "base/process_memory.h"
#include "connectors/remote_calls.h"
#include "connectors/remote_object.h"

namespace galley {
namespace {

/// A request takes about as long to begin as to bring a megabyte.
constexpr std::uint64_t max_piece_bytes = 8 << 20;
constexpr std::uint64_t min_piece_bytes = 1 << 20;
constexpr std::uint64_t min_request_bytes = 64 << 10;
/// Less than this between two ranges is fetched with them.
constexpr std::uint64_t max_gap_bytes = 256 << 10;
/// For one piece of each range of a file.
constexpr std::uint64_t bytes_of_all_ranges = 32 << 20;
constexpr std::size_t max_pieces_ahead = 6;

/// While all files together hold more, nothing is fetched before it is needed.
std::uint64_t max_total_bytes() { return std::clamp<std::uint64_t>(process_memory_limit() / 8, 16 << 20, 256 << 20); }

/// Bytes that are going to be read from first to last, more or less.
struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::vector<PiecePtr> pieces;
  /// The number of the furthest piece that was read.
  std::size_t reached = 0;
  std::size_t dropped = 0;
  std::size_t ahead = 1;
};

class RemoteReader final : public File::Remote {
 public:
  explicit RemoteReader(std::shared_ptr<RemoteObject> object) : object_(std::move(object)) {}

  std::uint64_t size() const override { return object_->size(); }

  std::size_t read_at(std::uint64_t offset, std::span<char> into) const override {
    if (const std::scoped_lock lock(mutex_); !announced_.empty()) start_ranges();
    const std::size_t count = std::min<std::uint64_t>(into.size(), size() - std::min(offset, size()));
    for (std::size_t done = 0; done < count;) {
      const PiecePtr piece = piece_at(offset + done, count - done);
      const std::size_t some = std::min<std::uint64_t>(count - done, piece->end - (offset + done));
      std::memcpy(into.data() + done, awaited(piece->bytes).get() + (offset + done - piece->begin), some);
      done += some;
    }
    return count;
  }

  void will_read(std::uint64_t offset, std::uint64_t bytes) const override {
    const std::scoped_lock lock(mutex_);
    if (offset < size() && bytes > 0) announced_.push_back({offset, offset + std::min(bytes, size() - offset)});
  }

  void write(std::string_view /*bytes*/) override { require(false, "an input was written to"); }
  void sync() override {}

 private:
  void start_ranges() const {
    std::vector<Range> ranges = std::exchange(announced_, {});
    if (object_->is_small()) {
      other_ = object_->edge(RemoteObject::Edge::head);
      return;
    }
    std::uint64_t total = 0;
    for (const Range& range : ranges) total += range.end - range.begin;
    piece_bytes_ = total <= bytes_of_all_ranges
                       ? max_piece_bytes
                       : std::clamp(bytes_of_all_ranges / ranges.size(), min_piece_bytes, max_piece_bytes);
    std::ranges::sort(ranges, {}, &Range::begin);
    ranges_.clear();
    for (const Range& range : ranges) {
      // Ranges are read side by side, so those that are joined must stay whole, in one piece.
      if (!ranges_.empty() && range.begin <= ranges_.back().end + max_gap_bytes &&
          range.end - ranges_.back().begin <= piece_bytes_) {
        ranges_.back().end = std::max(ranges_.back().end, range.end);
      } else {
        ranges_.push_back(range);
      }
    }
    for (Range& range : ranges_) range.pieces.resize((range.end - range.begin + piece_bytes_ - 1) / piece_bytes_);
    for (Range& range : ranges_ | std::views::take(4 * max_calls_at_once)) fetch_ahead(range, 0);
  }

  const PiecePtr& fetch(Range& range, std::size_t number) const {
    const std::uint64_t begin = range.begin + number * piece_bytes_;
    if (!range.pieces[number]) range.pieces[number] = object_->fetch(begin, std::min(begin + piece_bytes_, range.end));
    return range.pieces[number];
  }

  void fetch_ahead(Range& range, std::size_t number) const {
    if (number < range.pieces.size() && Piece::total_bytes() < max_total_bytes()) fetch(range, number);
  }

  PiecePtr piece_at(std::uint64_t offset, std::uint64_t wanted) const {
    const std::scoped_lock lock(mutex_);
    if (const auto after = std::ranges::upper_bound(ranges_, offset, {}, &Range::begin); after != ranges_.begin()) {
      Range& range = *std::prev(after);
      const std::size_t number = (offset - range.begin) / piece_bytes_;
      if (offset < range.end && number >= range.dropped) return piece_of(range, number);
    }
    if (other_ && other_->holds(offset)) return other_;
    if (const auto edge = object_->edge_at(offset)) return other_ = object_->edge_in_turn(*edge);
    // A reader that goes on where it stopped gets ever more.
    const std::uint64_t more = other_ && offset == other_->end ? 4 * (other_->end - other_->begin) : min_request_bytes;
    const std::uint64_t bytes = std::min(std::max(wanted, more), max_piece_bytes);
    return other_ = object_->fetch(offset, std::min(offset + bytes, size()));
  }

  PiecePtr piece_of(Range& range, std::size_t number) const {
    PiecePtr piece = fetch(range, number);
    // Many threads share a file that is one range, and some lag behind.
    const bool is_shared = ranges_.size() == 1;
    if (number > range.reached) {
      range.reached = number;
      if (is_shared && !is_ready(piece->bytes)) range.ahead = std::min(2 * range.ahead, max_pieces_ahead);
      while (range.dropped + (is_shared ? 1 : 0) < number) range.pieces[range.dropped++].reset();
    }
    for (std::size_t step = 1; step <= range.ahead; ++step) fetch_ahead(range, range.reached + step);
    return piece;
  }

  std::shared_ptr<RemoteObject> object_;
  mutable std::mutex mutex_;
  mutable std::vector<Range> announced_, ranges_;
  mutable std::uint64_t piece_bytes_ = max_piece_bytes;
  /// The latest piece that belongs to no range.
  mutable PiecePtr other_;
};

}  // namespace

File open_remote(std::shared_ptr<RemoteObject> object) {
  std::string path = object->path();
  return {std::move(path), std::make_shared<RemoteReader>(std::move(object))};
}

}  // namespace galley
