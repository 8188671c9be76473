#include "formats/snappy_block.h"

#include <snappy.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#endif

// A column of numbers compresses to one or two elements, copies or literals, for each number. The library finds each
// element from the one before it, and waits for that all the time. With AVX-512 all those in 64 bytes are found at
// once, and what is left is a loop of independent moves. Without it a plain loop is still faster than conda-forge's
// build of the library, which calls a function for each move.
namespace galley {
namespace {

// An element's first byte, its tag, has its kind in the two low bits.
enum SnappyElement : std::uint8_t { literal, near_copy, copy, far_copy };
/// From here on the six high bits of a literal's tag count the bytes of its length.
constexpr unsigned long_literal = 60;

/// Only a long literal gives more.
constexpr std::size_t longest = 64;
constexpr std::size_t short_move = 16;

/// Takes a little-endian number off the front. Missing bytes make it too large for any use.
std::size_t take_number(std::string_view& in, std::size_t size) {
  if (size > in.size()) return std::size_t{1} << 40;
  std::uint32_t number = 0;
  std::memcpy(&number, in.data(), size);
  in.remove_prefix(size);
  return number;
}

/// Any one element, with the same result.
char* move_one(std::string_view& in, std::span<char> all, char* out) {
  const std::size_t done = out - all.data();
  const std::size_t tag = take_number(in, 1);
  const std::size_t high = tag >> 2;
  const std::size_t kind = tag & 3;
  if (kind == literal) {
    const std::size_t length = 1 + (high < long_literal ? high : take_number(in, high - long_literal + 1));
    if (length > std::min(in.size(), all.size() - done)) return nullptr;
    out = std::copy_n(in.data(), length, out);
    in.remove_prefix(length);
    return out;
  }
  const std::size_t length = kind == near_copy ? (high & 7) + 4 : high + 1;
  const std::size_t distance =
      kind == near_copy ? tag >> 5 << 8 | take_number(in, 1) : take_number(in, kind == copy ? 2 : 4);
  if (distance == 0 || distance > done || length > all.size() - done) return nullptr;
  // A copy that overlaps its source repeats it, so each round can take twice as much.
  const char* const from = out - distance;
  for (const char* const end = out + length; out < end;) out = std::copy_n(from, std::min(out - from, end - out), out);
  return out;
}

/// What a tag says. A copy's distance is `base` plus the `mask`ed bytes after the tag.
struct TagMeaning {
  std::uint16_t mask = 0, base = 0;
  /// More than `longest` where the tag does not tell.
  std::uint16_t length = longest + 1;
  /// The least distance that one short move can serve.
  std::uint16_t least_distance = 0xFFFF;
};

constexpr auto tag_meanings = [] {
  std::array<TagMeaning, 256> all{};
  for (unsigned tag = 0; tag < all.size(); ++tag) {
    const unsigned kind = tag & 3;
    const unsigned high = tag >> 2;
    if (kind == far_copy || (kind == literal && high >= long_literal)) continue;
    TagMeaning& meaning = all[tag];
    meaning.mask = kind == literal ? 0 : kind == near_copy ? 0xFF : 0xFFFF;
    meaning.base = kind == near_copy ? tag >> 5 << 8 : 0;
    meaning.length = kind == near_copy ? (high & 7) + 4 : high + 1;
    meaning.least_distance = kind == literal ? 0 : meaning.length;
  }
  return all;
}();

/// For any processor. Literals and copies take one path, as which comes next cannot be foreseen.
bool decompress_in_turn(std::string_view in, std::span<char> all) {
  char* out = all.data();
  char* const end = out + all.size();
  const char* next = in.data();
  const char* const in_end = next + in.size();
  while (next != in_end && out && out <= end) {
    const unsigned tag = static_cast<unsigned char>(*next);
    const TagMeaning meaning = tag_meanings[tag];
    if (std::cmp_greater(in_end - next, longest)) [[likely]] {
      std::uint16_t after = 0;
      std::memcpy(&after, next + 1, sizeof after);
      const std::ptrdiff_t distance = (after & meaning.mask) + meaning.base;
      const bool is_literal = __builtin_expect_with_probability((tag & 3) == literal, 0, 0.5);
      if (distance >= meaning.least_distance && distance <= out - all.data() && meaning.length <= longest) [[likely]] {
        const char* const from = is_literal ? next + 1 : out - distance;
        std::memmove(out, from, short_move);
        if (meaning.length > short_move) [[unlikely]] {
          for (std::size_t at = short_move; at < longest; at += short_move)
            std::memmove(out + at, from + at, short_move);
        }
        out += meaning.length;
        next += is_literal ? (tag >> 2) + 2 : (tag & 3) + 1;
        continue;
      }
    }
    std::string_view rest(next, in_end);
    out = move_one(rest, all, out);
    next = rest.data();
  }
  return next == in_end && out == end;
}

#ifdef __x86_64__
#define GALLEY_AVX512 [[gnu::target("avx512f,avx512bw,avx512vl,avx512vbmi,bmi,bmi2,popcnt")]]

constexpr std::size_t window = 64;
constexpr std::size_t max_windows = 32;
/// An element has at least two bytes.
constexpr std::size_t window_elements = window / 2;
static_assert(longest + (max_windows + 2) * window <= snappy_scratch_bytes);

struct Elements {
  static constexpr std::uint16_t is_literal = 0x100;
  /// It is longer than `short_move`, or overlaps its source.
  static constexpr std::uint16_t is_awkward = 0x200;

  std::size_t count = 0;
  /// With the flags.
  std::array<std::uint16_t, max_windows * window_elements> lengths;
  /// How far the source lies before the output, or for a literal before the end of the windows.
  std::array<std::uint16_t, max_windows * window_elements> distances;
};

using Bytes = std::array<std::uint8_t, window>;

constexpr Bytes bytes_by(auto of_place) {
  Bytes bytes{};
  for (unsigned place = 0; place < window; ++place) bytes[place] = of_place(place);
  return bytes;
}

constexpr Bytes places = bytes_by([](unsigned place) { return place; });

/// For each distance, where the bytes of a copy come from.
alignas(window) constexpr auto patterns = [] {
  std::array<Bytes, longest + 1> all{};
  for (unsigned distance = 1; distance <= longest; ++distance) {
    all[distance] = bytes_by([=](unsigned place) { return place % distance; });
  }
  return all;
}();

GALLEY_AVX512 inline __m512i looked_up(__m512i table, __m512i indices) {
  return _mm512_maskz_permutexvar_epi8(~0ULL, indices, table);
}
GALLEY_AVX512 inline __m512i words(unsigned value) { return _mm512_set1_epi16(static_cast<short>(value)); }
GALLEY_AVX512 inline __m512i bytes(unsigned value) { return _mm512_set1_epi8(static_cast<char>(value)); }

/// Lists the elements that start in some windows, up to the first long literal or far copy. One more window must be
/// readable. Returns where the next element starts.
GALLEY_AVX512 std::size_t list_elements(const char* in, std::size_t windows, Elements& out) {
  const __m512i place = _mm512_loadu_si512(places.data());
  __m512i entry = _mm512_setzero_si512();
  std::size_t count = 0;
  for (std::size_t start = 0; start < windows * window; start += window) {
    // As if an element started at every byte: where the next one would. The last in the window leads to itself.
    const __m512i tags = _mm512_loadu_si512(in + start);
    const __m512i kinds = _mm512_and_si512(tags, bytes(3));
    const __m512i highs = _mm512_and_si512(_mm512_srli_epi16(tags, 2), bytes(63));
    const __mmask64 literals = _mm512_testn_epi8_mask(tags, bytes(3));
    const __m512i sizes = _mm512_mask_add_epi8(_mm512_add_epi8(kinds, bytes(1)), literals, highs, bytes(2));
    const __mmask64 stops = _mm512_mask_cmpge_epu8_mask(literals, highs, bytes(long_literal)) |
                            _mm512_cmpeq_epi8_mask(kinds, bytes(far_copy));
    const __m512i next = _mm512_mask_mov_epi8(_mm512_add_epi8(place, sizes), stops, bytes(0xFF));
    __m512i jump = _mm512_mask_mov_epi8(place, _mm512_cmplt_epu8_mask(next, bytes(window)), next);

    // Word k gets the start of element k, by a jump over 1, 2, 4, 8 and 16 elements for each bit of k.
    __m512i starts = entry;
#pragma GCC unroll 5
    for (const __mmask64 with_bit :
         {0xCCCCCCCCCCCCCCCC, 0xF0F0F0F0F0F0F0F0, 0xFF00FF00FF00FF00, 0xFFFF0000FFFF0000, 0xFFFFFFFF00000000}) {
      starts = _mm512_mask_permutexvar_epi8(starts, with_bit, starts, jump);
      jump = looked_up(jump, jump);
    }
    const __m512i last = looked_up(jump, entry);
    const __m512i exit = looked_up(next, last);

    const __m512i tag = _mm512_and_si512(looked_up(tags, starts), words(0xFF));
    const __m512i after =
        _mm512_permutex2var_epi8(tags, _mm512_add_epi8(starts, words(0x0201)), _mm512_loadu_si512(in + start + window));
    const __mmask32 is_literal = _mm512_testn_epi16_mask(tag, words(3));
    const __mmask32 is_near = _mm512_test_epi16_mask(tag, words(near_copy));
    const __m512i high = _mm512_srli_epi16(tag, 2);
    __m512i length =
        _mm512_mask_add_epi16(_mm512_add_epi16(high, words(1)), is_near, _mm512_and_si512(high, words(7)), words(4));
    __m512i distance = _mm512_mask_add_epi16(after, is_near, _mm512_and_si512(after, words(0xFF)),
                                             _mm512_slli_epi16(_mm512_srli_epi16(tag, 5), 8));
    distance = _mm512_mask_sub_epi16(distance, is_literal, words((max_windows + 2) * window - start - 1),
                                     _mm512_srli_epi16(starts, 8));
    const __mmask32 is_awkward = _mm512_cmpgt_epu16_mask(length, _mm512_min_epu16(distance, words(short_move)));
    length = _mm512_mask_add_epi16(length, is_literal, length, words(Elements::is_literal));
    length = _mm512_mask_add_epi16(length, is_awkward, length, words(Elements::is_awkward));
    _mm512_storeu_si512(&out.lengths[count], length);
    _mm512_storeu_si512(&out.distances[count], distance);

    count += __builtin_popcount(_mm512_cmpneq_epi16_mask(starts, last));
    if (static_cast<std::uint8_t>(_mm512_cvtsi512_si32(exit)) == 0xFF) {
      out.count = count;
      return start + static_cast<std::uint8_t>(_mm512_cvtsi512_si32(last));
    }
    ++count;
    entry = _mm512_sub_epi8(exit, bytes(window));
  }
  out.count = count;
  return windows * window + static_cast<std::uint8_t>(_mm512_cvtsi512_si32(entry));
}

/// Returns the new end of the output, or null if an element does not fit. The literals lie after the output.
GALLEY_AVX512 char* move_elements(const Elements& elements, const char* literals_end, std::span<char> all, char* out) {
  const char* const end = all.data() + all.size();
  const std::size_t count = elements.count;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) {
    const unsigned length = elements.lengths[i];
    const std::ptrdiff_t distance = elements.distances[i];
    const char* const base =
        __builtin_expect_with_probability(length & Elements::is_literal, 0, 0.5) ? literals_end : out;
    if (base - all.data() < distance || out > end) [[unlikely]]
      return nullptr;
    if (length < Elements::is_awkward) [[likely]] {
      std::memmove(out, base - distance, short_move);
    } else {
      if (distance == 0) return nullptr;
      const __m512i pattern = _mm512_load_si512(patterns[std::min<std::size_t>(distance, longest)].data());
      _mm512_storeu_si512(out, looked_up(_mm512_loadu_si512(base - distance), pattern));
    }
    out += length & 0xFF;
  }
  return out > end ? nullptr : out;
}

bool decompress_elements(std::string_view in, std::span<char> all) {
  // With the literals in the same array as the output, one comparison guards both.
  char* const literals = all.data() + all.size() + longest;
  Elements elements;
  char* out = all.data();
  while (out && !in.empty()) {
    const std::size_t windows = std::min(max_windows + 1, in.size() / window);
    const std::size_t listed = windows > 1 ? list_elements(in.data(), windows - 1, elements) : 0;
    if (listed == 0) {
      out = move_one(in, all, out);
      continue;
    }
    std::memcpy(literals, in.data(), listed);
    out = move_elements(elements, literals + (max_windows + 2) * window, all, out);
    in.remove_prefix(listed);
  }
  return out == all.data() + all.size();
}
#endif

}  // namespace

bool decompress_snappy_block(std::string_view block, std::span<char> out, [[maybe_unused]] bool may_use_avx512) {
  std::size_t size = 0;
  if (!snappy::GetUncompressedLength(block.data(), block.size(), &size) || size != out.size()) return false;
  const auto* const size_end = std::ranges::find_if(block, [](unsigned char byte) { return byte < 0x80; }) + 1;
#ifdef __x86_64__
  if (may_use_avx512 && __builtin_cpu_supports("avx512vbmi")) return decompress_elements({size_end, block.end()}, out);
#endif
  return decompress_in_turn({size_end, block.end()}, out);
}

}  // namespace galley
