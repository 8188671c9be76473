#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace galley {

/// Reads Parquet's mix of repeated and bit-packed runs of small numbers.
struct BitRuns {
  /// So many bytes after the input must be readable, and so many numbers after an output writable.
  static constexpr std::size_t slack = 32;
  static constexpr unsigned max_width = 32;

  /// One packed run without a header.
  static BitRuns of_bits(std::string_view bytes) {
    return {.width = 1, .left = bytes.size() * 8, .packed = bytes.data()};
  }

  /// Fills `out`, and gives its greatest number. Nothing if the runs end before that.
  std::optional<std::uint32_t> read(std::span<std::uint32_t> out);

  /// Moves past `count` numbers if one run says that they are all `value`.
  bool skip_repeated(std::uint32_t value, std::size_t count);

  /// The runs after the current one.
  std::string_view rest;
  /// Of a number, in bits.
  unsigned width = 0;

  // The current run. It repeats a number unless `packed` is set.
  std::size_t left = 0;
  std::uint32_t repeated = 0;
  const char* packed = nullptr;
  std::size_t unpacked = 0;
};

/// Writes `first + i` for each flag `i` that is set, and returns their count. `out` needs `BitRuns::slack`.
std::size_t places_of_set(std::span<const bool> flags, std::uint32_t first, std::uint32_t* out);

}  // namespace galley
