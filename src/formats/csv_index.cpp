#include "formats/csv_index.h"

#include <array>
#include <bit>

// A mask must fit 64 bits, which vectors of unknown length cannot promise.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_RVV)

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/csv_index.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace galley::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t stretch = 64;

/// Writes the offsets of the set bits and returns their end. It writes a group at a time, and so up to a group too
/// many, because a loop that ran exactly would be mispredicted for nearly every stretch.
template <int group>
HWY_INLINE std::uint32_t* write_offsets(std::uint32_t* out, std::uint32_t base, std::uint64_t bits) {
  std::uint32_t* const end = out + std::popcount(bits);
  do {
    HWY_UNROLL(8)
    for (int i = 0; i < group; ++i) {
      // Volatile keeps the compiler from gathering the group in a vector register. And `std::countr_zero` would
      // branch on zero, as it is not compiled for this instruction set.
      *static_cast<volatile std::uint32_t*>(out++) = base + __builtin_ctzg(bits, 64);
      bits &= bits - 1;
    }
  } while (out < end);
  return end;
}

CsvIndex::Counts find_marks(std::string_view text, char delimiter, char quote, std::uint32_t* offsets) {
  const hn::CappedTag<std::uint8_t, stretch> tag;
  const auto delimiters = hn::Set(tag, static_cast<std::uint8_t>(delimiter));
  const auto quotes = hn::Set(tag, static_cast<std::uint8_t>(quote));
  auto all_bytes = hn::Zero(tag);
  auto any_quote = hn::MaskFalse(tag);
  std::size_t line_feeds = 0;
  std::size_t returns = 0;
  std::uint32_t* out = offsets;

  // The last stretch is read from a copy, filled up with a byte that is no mark.
  const std::size_t whole = text.size() - text.size() % stretch;
  std::array<char, stretch> last;
  last.fill(delimiter == ' ' ? '.' : ' ');
  text.copy(last.data(), stretch, whole);

  for (std::size_t base = 0; base < text.size(); base += stretch) {
    const auto* const from = reinterpret_cast<const std::uint8_t*>(base < whole ? text.data() + base : last.data());
    std::uint64_t feed_bits = 0;
    std::uint64_t return_bits = 0;
    std::uint64_t other_bits = 0;
    HWY_UNROLL(4)
    for (std::size_t lane = 0; lane < stretch; lane += hn::Lanes(tag)) {
      const auto bytes = hn::LoadU(tag, from + lane);
      const auto is_quote = hn::Eq(bytes, quotes);
      all_bytes = hn::Or(all_bytes, bytes);
      any_quote = hn::Or(any_quote, is_quote);
      feed_bits |= hn::BitsFromMask(tag, hn::Eq(bytes, hn::Set(tag, '\n'))) << lane;
      return_bits |= hn::BitsFromMask(tag, hn::Eq(bytes, hn::Set(tag, '\r'))) << lane;
      other_bits |= hn::BitsFromMask(tag, hn::Or(is_quote, hn::Eq(bytes, delimiters))) << lane;
    }
    line_feeds += std::popcount(feed_bits);
    returns += std::popcount(return_bits);
    const std::uint64_t bits = feed_bits | return_bits | other_bits;
    // Without delimiters, marks are few.
    out = delimiter == '\n' ? write_offsets<2>(out, base, bits) : write_offsets<8>(out, base, bits);
  }
  return {.marks = static_cast<std::size_t>(out - offsets),
          .line_feeds = line_feeds,
          .returns = returns,
          .has_quote = quote != '\n' && !hn::AllFalse(tag, any_quote),
          .is_ascii = hn::AllTrue(tag, hn::Lt(all_bytes, hn::Set(tag, 0x80)))};
}

}  // namespace
}  // namespace galley::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include <simdjson.h>

namespace galley {

HWY_EXPORT(find_marks);

CsvIndex::CsvIndex(std::string_view text, char delimiter, char quote) {
  constexpr std::size_t written_past_the_end = 8;
  offsets_ = std::make_unique_for_overwrite<std::uint32_t[]>(1 + text.size() + written_past_the_end);
  offsets_[0] = ~std::uint32_t{0};
  counts_ = HWY_DYNAMIC_DISPATCH(find_marks)(text, delimiter, quote, offsets_.get() + 1);
}

bool is_valid_utf8(std::string_view bytes) { return simdjson::validate_utf8(bytes.data(), bytes.size()); }

}  // namespace galley
#endif
