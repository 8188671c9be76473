#include "functions/sketches.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "functions/region.h"

namespace galley {
namespace {

using Words [[gnu::vector_size(16)]] = std::int32_t;
using RegisterBits [[gnu::vector_size(16)]] = std::uint32_t;
constexpr std::uint32_t lanes = sizeof(Words) / sizeof(std::int32_t);

/// A vertex is one word, with its row over its column.
constexpr int column_bits = 16;
constexpr std::int32_t column_mask = (1 << column_bits) - 1;
constexpr double steps_of_one = 1 << 15;
constexpr std::uint32_t edges_at_once = 31;

/// The grid, which the vertices follow. It never reverses the order of two coordinates.
struct Header {
  float west, south, columns_in_degree, rows_in_degree;
  /// None if nothing was drawn.
  std::uint16_t vertices;
  bool has_holes;

  double column_of(Position position) const { return (position.longitude - west) * columns_in_degree; }
  double row_of(Position position) const { return (position.latitude - south) * rows_in_degree; }
};
constexpr std::uint32_t header_words = sizeof(Header) / sizeof(std::int32_t);
/// After the last sketch, for what is loaded and prefetched beyond it.
constexpr std::size_t spare_words = 64;

float below(double degrees) { return std::nextafter(static_cast<float>(degrees), -HUGE_VALF); }

}  // namespace

std::uint32_t Sketches::words_for(std::string_view wkb) {
  if (form_of(wkb) != Geometry::Form::polygon || wkb.size() > Region::most_scanned_bytes) return 0;
  RingReader reader(wkb);
  return reader.next_polygon() && reader.has_ring() ? header_words + reader.next_ring().size : 0;
}

Sketches::Sketches(const std::vector<std::uint32_t>& words) : starts_(words.size() + 1) {
  // Those that the starts could not count get no sketch.
  for (std::size_t number = 0; number < words.size(); ++number)
    starts_[number + 1] = starts_[number] + (starts_[number] < 1U << 31 ? words[number] : 0);
  words_.resize(starts_.back() + spare_words);
}

void Sketches::draw(std::size_t number, std::string_view wkb, const BoundingBox& box) {
  constexpr double most_degrees = 1000;
  constexpr double least_degrees = 1e-9;
  if (starts_[number] == starts_[number + 1] || std::max({-box.west, -box.south, box.east, box.north}) > most_degrees)
    return;
  RingReader reader(wkb);
  reader.next_polygon();
  const PathView outline = reader.next_ring();
  Header header{below(box.west), below(box.south), 0, 0, static_cast<std::uint16_t>(outline.size), reader.has_ring()};
  header.columns_in_degree = static_cast<float>((steps_of_one - 1) / (box.east - header.west + least_degrees));
  header.rows_in_degree = static_cast<float>((steps_of_one - 1) / (box.north - header.south + least_degrees));
  std::int32_t* const words = &words_[starts_[number]];
  std::memcpy(words, &header, sizeof header);
  for (std::uint32_t vertex = 0; vertex < outline.size; ++vertex) {
    words[header_words + vertex] = static_cast<std::int32_t>(header.row_of(outline[vertex])) << column_bits |
                                   static_cast<std::int32_t>(header.column_of(outline[vertex]));
  }
}

std::optional<bool> Sketches::covers(std::size_t number, Position position) const {
  if (starts_[number] == starts_[number + 1]) return std::nullopt;
  Header header{};
  std::memcpy(&header, &words_[starts_[number]], sizeof header);
  if (header.vertices == 0) return std::nullopt;
  const double exact_column = header.column_of(position);
  const double exact_row = header.row_of(position);
  if (!(exact_column >= 0 && exact_column < steps_of_one && exact_row >= 0 && exact_row < steps_of_one)) return false;
  const auto column = static_cast<std::int32_t>(exact_column);
  const auto row = static_cast<std::int32_t>(exact_row);

  bool is_odd = false;
  bool is_in_doubt = false;
  for (std::uint32_t first = 0; first + 1 < header.vertices; first += edges_at_once) {
    const std::int32_t* const vertices = &words_[starts_[number] + header_words + first];
    const std::uint32_t edges = std::min(edges_at_once, header.vertices - 1 - first);
    RegisterBits north_lanes{}, level_lanes{}, bit{1, 2, 4, 8};
    for (std::uint32_t vertex = 0; vertex <= edges; vertex += lanes, bit <<= lanes) {
      Words rows;
      std::memcpy(&rows, vertices + vertex, sizeof rows);
      rows >>= column_bits;
      north_lanes |= std::bit_cast<RegisterBits>(rows > row) & bit;
      level_lanes |= std::bit_cast<RegisterBits>(rows == row) & bit;
    }
    const auto united = [](RegisterBits bits) { return bits[0] | bits[1] | bits[2] | bits[3]; };
    const std::uint32_t north = united(north_lanes);
    const std::uint32_t each_edge = (1U << edges) - 1;
    is_in_doubt |= (united(level_lanes) & (each_edge << 1 | 1)) != 0;
    for (std::uint32_t crossing = (north ^ north >> 1) & each_edge; crossing != 0; crossing &= crossing - 1) {
      const std::int32_t* const ends = vertices + std::countr_zero(crossing);
      const std::int64_t ax = (ends[0] & column_mask) - column, ay = (ends[0] >> column_bits) - row;
      const std::int64_t bx = (ends[1] & column_mask) - column, by = (ends[1] >> column_bits) - row;
      // Each of these four is off by a step at most.
      const std::int64_t side = ax * by - ay * bx;
      is_in_doubt |= std::abs(side) <= std::abs(ax) + std::abs(ay) + std::abs(bx) + std::abs(by) + 3;
      is_odd ^= (side > 0) == (by > 0);
    }
  }
  return is_in_doubt || (header.has_holes && is_odd) ? std::nullopt : std::optional(is_odd);
}

}  // namespace galley
