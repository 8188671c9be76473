#pragma once

#include <memory>
#include <string>
#include <vector>

#include "data/batch.h"
#include "data/wire.h"

// Rows on their way between tasks: a header, and then their columns in Arrow's format.
namespace galley {

struct BlockHeader {
  /// Some rows of one of the sender's morsels.
  struct Piece {
    std::uint64_t morsel = 0;
    std::uint64_t label = 0;
    std::uint64_t rows = 0;
  };

  /// By these two a reader puts blocks in order.
  std::uint32_t sender = 0;
  std::uint32_t sequence = 0;
  std::uint64_t rows = 0;
  /// None if the morsels were taken apart.
  std::vector<Piece> pieces;
};

/// There is at least one row.
std::string make_block(const BlockHeader& header, const Batch& rows);

BlockHeader header_of(std::string_view block);
/// The columns at `places`, with the origins.
Batch rows_of(std::string_view block, std::span<const std::size_t> places, const Host& host);

}  // namespace galley
