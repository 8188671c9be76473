#include "cluster/received_rows.h"

#include <algorithm>
#include <mutex>

#include "exec/coalescing.h"

namespace galley {
namespace {

/// Of a morsel that is made of whole blocks.
constexpr std::size_t least_morsel_rows = 1 << 15;

/// A block that several morsels have rows in. It is decoded for the first of them, and dropped after the last.
struct SharedBlock {
  std::once_flag once;
  Batch rows;
  std::atomic<std::size_t> uses = 0;
};

}  // namespace

void ReceivedRows::add(std::string block) {
  headers_.push_back(header_of(block));
  store_.add(std::move(block));
}

void ReceivedRows::finish() {
  auto order = std::views::iota(0UZ, headers_.size()) | std::ranges::to<std::vector>();
  std::ranges::sort(order, {}, [&](std::size_t at) { return std::pair(headers_[at].sender, headers_[at].sequence); });
  const auto append = [&](Slice slice) {
    morsels_.back().slices.push_back(slice);
    morsels_.back().rows += slice.rows;
  };
  std::optional<std::pair<std::uint32_t, std::uint64_t>> last_morsel;
  for (const std::size_t block : order) {
    const BlockHeader& header = headers_[block];
    if (header.pieces.empty()) {
      if (morsels_.empty() || morsels_.back().rows >= least_morsel_rows) {
        morsels_.push_back({first_label_ + morsels_.size()});
      }
      append({block, 0, header.rows});
    }
    for (std::size_t offset = 0; const auto& [morsel, label, rows] : header.pieces) {
      if (std::exchange(last_morsel, std::pair(header.sender, morsel)) != std::pair(header.sender, morsel)) {
        morsels_.push_back({label});
      }
      append({block, std::exchange(offset, offset + rows), rows});
    }
  }
}

std::size_t ReceivedRows::replay(Job& job, const std::vector<Column>& wanted, const Outlet& out) const {
  const std::vector<std::size_t> places = places_of(wanted, columns());
  std::vector<SharedBlock> blocks(headers_.size());
  for (const auto& [block, header] : std::views::zip(blocks, headers_))
    block.uses = std::max(header.pieces.size(), 1UZ);
  const Outlet coalesced = [&](std::size_t morsel) { return coalescing(job, out(morsel)); };
  job.make_morsels(coalesced, morsels_.size(), [&](std::size_t morsel, Inlet& inlet) {
    for (const Slice& slice : morsels_[morsel].slices) {
      job.check();
      SharedBlock& block = blocks[slice.block];
      std::call_once(block.once, [&] { block.rows = rows_of(*store_.get(slice.block), places, host_); });
      Batch rows = block.rows.slice(slice.offset, slice.rows);
      if (--block.uses == 0) block.rows = {};
      rows.label = morsels_[morsel].label;
      job.emit(rows, inlet);
    }
  });
  return morsels_.size();
}

}  // namespace galley
