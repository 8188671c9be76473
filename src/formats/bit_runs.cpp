#include "formats/bit_runs.h"

#include <algorithm>
#include <array>
#include <cstring>

// A group of eight numbers must fill whole vectors.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_RVV)

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/bit_runs.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace galley::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Numbers are packed eight at a time, so a group starts at a byte.
constexpr unsigned group = 8;

HWY_INLINE std::uint32_t bits_at(const char* bytes, std::size_t first, unsigned width) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes + first / 8, sizeof word);
  return static_cast<std::uint32_t>(word >> first % 8 & ((std::uint64_t{1} << width) - 1));
}

HWY_INLINE bool start_run(BitRuns& runs) {
  std::size_t header = 0;
  for (unsigned shift = 0;; shift += 7) {
    if (runs.rest.empty() || shift > 28) [[unlikely]]
      return false;
    const auto byte = static_cast<std::uint8_t>(runs.rest.front());
    runs.rest.remove_prefix(1);
    header |= std::size_t{byte & 0x7Fu} << shift;
    if (byte < 0x80) [[likely]]
      break;
  }
  runs.left = header >> 1;
  if (header & 1) {
    std::size_t bytes = runs.left * runs.width;
    runs.left *= group;
    // Some writers leave out the unused end of the last group.
    if (bytes > runs.rest.size()) [[unlikely]] {
      bytes = runs.rest.size();
      runs.left = bytes * 8 / runs.width;
    }
    runs.packed = runs.rest.data();
    runs.unpacked = 0;
    runs.rest.remove_prefix(bytes);
    return true;
  }
  const unsigned bytes = (runs.width + 7) / 8;
  if (bytes > runs.rest.size()) [[unlikely]]
    return false;
  runs.packed = nullptr;
  runs.repeated = bits_at(runs.rest.data(), 0, bytes * 8);
  runs.rest.remove_prefix(bytes);
  return true;
}

bool next_run(BitRuns& runs) { return start_run(runs); }

/// Unpacks numbers of one width.
class Unpacker {
 public:
  HWY_INLINE explicit Unpacker(unsigned width) : width_(width) {
    for (unsigned i = 0; i < group; ++i) {
      // What lies beyond the sixteenth byte is masked off, so any byte may stand for it.
      sources_[i] = (i * width / 8 * 0x01010101 + 0x03020100) & 0x0F0F0F0F;
      shifts_[i] = i * width % 8;
    }
  }

  HWY_INLINE void unpack(const char* packed, std::size_t first, std::size_t count, std::uint32_t* out) const {
    std::size_t done = 0;
    for (; done < count && (width_ > max_vector_width || (first + done) % group != 0); ++done) {
      out[done] = bits_at(packed, (first + done) * width_, width_);
    }
    if (done == count) return;
    const hn::CappedTag<std::uint32_t, group> tag;
    const hn::Repartition<std::uint8_t, decltype(tag)> byte_tag;
    const auto mask = hn::Set(tag, (1u << width_) - 1);
    for (unsigned lane = 0; lane < group; lane += hn::Lanes(tag)) {
      const auto sources = hn::LoadU(tag, &sources_[lane]);
      const auto shifts = hn::LoadU(tag, &shifts_[lane]);
      const auto* from = reinterpret_cast<const std::uint8_t*>(packed) + (first + done) / group * width_;
      for (std::size_t i = done; i < count; i += group, from += width_) {
        const auto words = hn::TableLookupBytes(hn::LoadDup128(byte_tag, from), sources);
        hn::StoreU(hn::And(hn::Shr(words, shifts), mask), tag, out + i + lane);
      }
    }
  }

 private:
  /// Up to here a group fits sixteen bytes.
  static constexpr unsigned max_vector_width = 16;

  unsigned width_;
  std::array<std::uint32_t, group> sources_;
  std::array<std::uint32_t, group> shifts_;
};

std::optional<std::uint32_t> read_runs(BitRuns& state, std::span<std::uint32_t> numbers) {
  const hn::ScalableTag<std::uint32_t> tag;
  const Unpacker unpacker(state.width);
  BitRuns runs = state;
  for (std::size_t done = 0; done < numbers.size();) {
    if (runs.left == 0 && !start_run(runs)) return std::nullopt;
    const std::size_t count = std::min(runs.left, numbers.size() - done);
    std::uint32_t* const out = numbers.data() + done;
    if (runs.packed) {
      unpacker.unpack(runs.packed, runs.unpacked, count, out);
      runs.unpacked += count;
    } else {
      std::size_t i = 0;
      do {
        hn::StoreU(hn::Set(tag, runs.repeated), tag, out + i);
      } while ((i += hn::Lanes(tag)) < count);
    }
    runs.left -= count;
    done += count;
  }
  state = runs;
  std::uint32_t greatest = 0;
  for (const std::uint32_t number : numbers) greatest = std::max(greatest, number);
  return greatest;
}

std::size_t find_set(std::span<const bool> flags, std::uint32_t first, std::uint32_t* out) {
  const hn::ScalableTag<std::uint32_t> tag;
  const hn::Rebind<std::uint8_t, decltype(tag)> byte_tag;
  std::size_t count = 0;
  std::size_t i = 0;
  for (; i + hn::Lanes(tag) <= flags.size(); i += hn::Lanes(tag)) {
    const auto set = hn::PromoteTo(tag, hn::LoadU(byte_tag, reinterpret_cast<const std::uint8_t*>(&flags[i])));
    count += hn::CompressStore(hn::Iota(tag, first + i), hn::Ne(set, hn::Zero(tag)), tag, out + count);
  }
  for (; i < flags.size(); ++i) {
    out[count] = first + i;
    count += flags[i];
  }
  return count;
}

}  // namespace
}  // namespace galley::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace galley {

HWY_EXPORT(next_run);
HWY_EXPORT(read_runs);
HWY_EXPORT(find_set);

std::optional<std::uint32_t> BitRuns::read(std::span<std::uint32_t> out) {
  return HWY_DYNAMIC_DISPATCH(read_runs)(*this, out);
}

bool BitRuns::skip_repeated(std::uint32_t value, std::size_t count) {
  BitRuns runs = *this;
  if (runs.left == 0 && !HWY_DYNAMIC_DISPATCH(next_run)(runs)) return false;
  if (runs.packed || runs.repeated != value || runs.left < count) return false;
  runs.left -= count;
  *this = runs;
  return true;
}

std::size_t places_of_set(std::span<const bool> flags, std::uint32_t first, std::uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(find_set)(flags, first, out);
}

}  // namespace galley
#endif
