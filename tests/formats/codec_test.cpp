#include "formats/codec.h"

#include <gtest/gtest.h>
#include <lz4frame.h>

#include <map>

#include "base/error.h"
#include "base/random.h"
#include "formats/decompressor.h"

namespace galley {
namespace {

using namespace std::string_literals;

constexpr Codec packing_codecs[] = {Codec::gzip, Codec::bzip2, Codec::snappy, Codec::lz4, Codec::zstd, Codec::deflate};

std::unique_ptr<ByteStream> stream_of(std::string_view packed, Codec codec) {
  auto file = std::make_shared<File>(File::temporary());
  file->write(packed);
  return decompressed(file, codec);
}

std::string drained(ByteStream& stream, std::size_t step) {
  std::string all;
  std::string block(step, '\0');
  for (std::size_t count = step; count == step;) all.append(block, 0, count = stream.read(block));
  return all;
}

std::string unpacked(std::string_view packed, Codec codec, std::size_t step = 4096) {
  return drained(*stream_of(packed, codec), step);
}

std::string decoded(std::string_view bytes, const std::string& encoding) {
  return drained(*transcoded(stream_of(bytes, Codec::none), encoding, "in.csv"), 7);
}

std::string random_text(Random& random, std::size_t size, std::uint32_t alphabet) {
  std::string text(size, '\0');
  for (char& c : text) c = static_cast<char>(random.below(alphabet));
  return text;
}

TEST(Codec, NamesAndSuffixes) {
  EXPECT_EQ(codec_of_file("/d.zst/A.CSV.GZ"), Codec::gzip);
  EXPECT_EQ(codec_of_file("/d.gz/a"), Codec::none);
  EXPECT_EQ(suffix_of(*codec_named("ZST")), ".zst");
  for (const char* word : {"", "gz", "GZIP"}) EXPECT_FALSE(codec_named(word));
}

TEST(Codec, UnitsFollowEachOther) {
  Random random(1);
  for (const Codec codec : packing_codecs) {
    std::string plain;
    std::string packed;
    for (const std::size_t size : {0, 1, 300'000, 0, 5000, 0}) {
      const std::string text = random_text(random, size, size > 5000 ? 256 : 3);
      append_compressed(packed, text, codec);
      plain += text;
    }
    for (const std::size_t step : {1, 1000, 1 << 20}) {
      EXPECT_TRUE(unpacked(packed, codec, step) == plain) << suffix_of(codec) << " in steps of " << step;
    }
  }
}

TEST(Codec, ATruncatedFileIsAnErrorOrWholeUnits) {
  Random random(2);
  for (const Codec codec : packing_codecs) {
    std::string packed;
    std::string plain;
    std::map<std::size_t, std::string> whole{{0, ""}};
    for (int unit = 0; unit < 2; ++unit) {
      const std::string text = random_text(random, 100, 4);
      append_compressed(packed, text, codec);
      whole[packed.size()] = plain += text;
    }
    for (std::size_t cut = 0; cut <= packed.size(); ++cut) {
      if (whole.contains(cut)) {
        EXPECT_EQ(unpacked(packed.substr(0, cut), codec), whole[cut]);
      } else {
        EXPECT_THROW(unpacked(packed.substr(0, cut), codec), Error) << suffix_of(codec) << " cut at " << cut;
      }
    }
    EXPECT_THROW(unpacked(packed + "some plain text", codec), Error) << suffix_of(codec);
  }
}

TEST(Codec, AGzipFileMayBeReadInTwoPiecesAtAnyByte) {
  Random random(4);
  const std::string text = random_text(random, 400, 4);
  std::string member;
  append_compressed(member, text, Codec::gzip);
  // With a name, an extra field and a comment in its header.
  const auto named = [&](std::size_t letters) {
    return member.substr(0, 3) + '\x1C' + member.substr(4, 6) + "\2\0xy"s + std::string(letters, 'n') + "\0note\0"s +
           member.substr(10);
  };
  const std::string all = text + text + text;
  for (std::size_t rest = 0; rest < 3 * member.size(); ++rest) {
    EXPECT_TRUE(unpacked(named(read_ahead_bytes - rest) + named(3) + member, Codec::gzip) == all) << rest;
  }
}

TEST(Codec, NoDamagedBitOfAGzipFileChangesItsText) {
  Random random(5);
  const std::string text = random_text(random, 400, 4);
  std::string member;
  append_compressed(member, text, Codec::gzip);
  std::size_t refused = 0;
  for (std::size_t bit = 0; bit < 8 * member.size(); ++bit) {
    std::string damaged = member;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
    try {
      EXPECT_TRUE(unpacked(damaged, Codec::gzip) == text) << bit;
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 7 * member.size());
}

TEST(Codec, HadoopBlocksMayHaveSeveralPieces) {
  EXPECT_EQ(unpacked("\0\0\0\3\0\0\0\4\2\4xy\0\0\0\3\1\0z"s, Codec::snappy), "xyz");
  EXPECT_EQ(unpacked("\0\0\0\3\0\0\0\3\x20xy\0\0\0\2\x10z"s, Codec::lz4), "xyz");
}

TEST(Codec, DamagedLengthsAreErrors) {
  for (const Codec codec : {Codec::snappy, Codec::lz4}) {
    EXPECT_THROW(unpacked("\0\0\0\3\xFF\xFF\xFF\xFFxyz"s, codec), Error);
    EXPECT_THROW(unpacked("\xFF\xFF\xFF\xFF\0\0\0\5\xFF\xFF\xFF\xFF\x07"s, codec), Error);
  }
}

TEST(Codec, ReadsLz4Frames) {
  Random random(3);
  const std::string plain = random_text(random, 200'000, 4);
  std::string frame(LZ4F_compressFrameBound(plain.size(), nullptr), '\0');
  frame.resize(LZ4F_compressFrame(frame.data(), frame.size(), plain.data(), plain.size(), nullptr));
  EXPECT_TRUE(unpacked(frame + frame, Codec::lz4) == plain + plain);
  EXPECT_THROW(unpacked(frame.substr(0, frame.size() - 1), Codec::lz4), Error);
}

TEST(Codec, ReadsSnappyFrames) {
  // The CRC-32C of these digits is 0xE3069283, which the format masks as 0xC78AB0E5.
  const std::string digits = "123456789";
  const std::string start = "\xFF\6\0\0sNaPpY"s;
  const std::string stored = "\1\x0D\0\0\xE5\xB0\x8A\xC7"s;
  const std::string packed = "\0\x0F\0\0\xE5\xB0\x8A\xC7\x09\x20"s;
  EXPECT_EQ(unpacked(start + stored + digits + "\xFE\1\0\0\0"s + start + packed + digits, Codec::snappy, 2),
            digits + digits);
  EXPECT_THROW(unpacked(start + stored + "123456780", Codec::snappy), Error);
  EXPECT_THROW(unpacked(start + packed + "1234", Codec::snappy), Error);
}

TEST(Encoding, CharactersMayStraddleBlocks) {
  std::string utf16 = "\xFF\xFE";
  std::string expected;
  for (int i = 0; i < 40'000; ++i) {
    utf16 += "\x3D\xD8\x00\xDE"s;
    expected += "😀";
  }
  EXPECT_TRUE(decoded(utf16, "UTF-16") == expected);
  EXPECT_EQ(decoded(std::string(100'000, '\x80'), "windows-1252").size(), 300'000);
  EXPECT_EQ(decoded("a", "windows-1258"), "a");
}

TEST(Encoding, ErrorsNameTheLine) {
  try {
    decoded("a\r\nb\rc\n\xFF", "ASCII");
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_TRUE(error.report().starts_with("in.csv:4:")) << error.report();
  }
  EXPECT_THROW(decoded("a\0b"s, "UTF-16LE"), Error);
}

TEST(Encoding, Names) {
  EXPECT_TRUE(is_utf8_encoding("utf8"));
  EXPECT_FALSE(is_utf8_encoding("KOI8-R"));
  for (const char* name : {"", "Klingon"}) EXPECT_THROW(is_utf8_encoding(name), Error);
}

}  // namespace
}  // namespace galley
