#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "data/geometry.h"
#include "data/text_arena.h"

// The cells of the H3 grid.
namespace galley {

using H3Cell = std::uint64_t;

inline constexpr std::int32_t finest_h3_level = 15;

/// It is an error if the grid has no such level.
void check_h3_level(std::int32_t level);

/// It is an error if there is no such level, or a coordinate is not finite. Their range is not checked.
H3Cell cell_at(std::int32_t level, Position position);

/// Lower-case hex digits.
std::string_view cell_text(H3Cell cell, TextArena& arena);
/// Of hex digits in either case. It is an error if they are not those of a cell.
H3Cell parse_cell(std::string_view text);

std::int32_t level_of(H3Cell cell);

/// Its corners, and the first again.
Positions cell_ring(H3Cell cell);

/// The cell itself and its neighbours. A pentagon has five, and is there twice.
std::array<H3Cell, 7> cell_and_neighbours(H3Cell cell);

/// Gives all that these cells hold of a level that is not coarser than theirs.
void for_each_descendant(std::span<const H3Cell> cells, std::int32_t level, const std::function<void(H3Cell)>& take);

}  // namespace galley
