#include "formats/snappy_block.h"

#include <gtest/gtest.h>
#include <snappy.h>

#include <optional>

#include "base/random.h"

namespace galley {
namespace {

/// Noise and repeats of any length and distance.
std::string random_text(Random& random) {
  const std::uint32_t longest = 2 << random.below(8);
  const std::uint32_t farthest = 2 << random.below(16);
  std::string text = "x";
  for (const std::size_t size = random.below(4 << random.below(16)); text.size() < size;) {
    const bool repeats = random.below(3) > 0;
    const std::size_t distance = 1 + random.below(std::min<std::size_t>(farthest, text.size()));
    for (std::uint32_t left = 1 + random.below(longest); left > 0; --left) {
      text += repeats ? text[text.size() - distance] : static_cast<char>(random.next());
    }
  }
  return text;
}

std::optional<std::string> decompressed(const std::string& block, std::size_t size) {
  const auto result = [&](bool may_use_avx512) {
    std::string out(size + snappy_scratch_bytes, '?');
    const bool is_sound = decompress_snappy_block(block, {out.data(), size}, may_use_avx512);
    return is_sound ? std::optional(out.substr(0, size)) : std::nullopt;
  };
  EXPECT_EQ(result(false), result(true));
  return result(true);
}

TEST(SnappyBlock, AgreesWithTheLibraryOnSoundAndDamagedBlocks) {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    Random random(seed);
    const std::string text = random_text(random);
    std::string block;
    snappy::Compress(text.data(), text.size(), &block);
    ASSERT_EQ(decompressed(block, text.size()), text) << "seed " << seed;

    for (int attempt = 0; attempt < 10; ++attempt) {
      std::string damaged = attempt == 0 ? block.substr(0, 1 + random.below(block.size())) : block;
      damaged[random.below(damaged.size())] = static_cast<char>(random.next());
      std::string expected;
      const bool is_sound =
          snappy::Uncompress(damaged.data(), damaged.size(), &expected) && expected.size() == text.size();
      ASSERT_EQ(decompressed(damaged, text.size()), is_sound ? std::optional(expected) : std::nullopt)
          << "seed " << seed;
    }
  }
}

TEST(SnappyBlock, ReadsCopiesWithFourBytesOfDistance) {
  using namespace std::literals;
  std::string block =
      "\x7A\x04"
      "ab";
  for (int copy = 0; copy < 60; ++copy) block += "\x07\x02\0\0\0"s;
  std::string expected;
  while (expected.size() < 122) expected += "ab";
  EXPECT_EQ(decompressed(block, expected.size()), expected);
}

}  // namespace
}  // namespace galley
