#include <xxhash.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <ranges>

#include "base/java_hash.h"
#include "data/ordering.h"
#include "functions/digest.h"
#include "functions/sql_library.h"
#include "functions/sql_signatures.h"

namespace galley {
namespace {

using enum SqlType::Id;
using Text = std::string_view;

/// A digest that each kernel sets up for itself, on first use.
class LazyDigest {
 public:
  explicit LazyDigest(Text name) : name_(name) {}

  Text operator()(Text bytes, TextArena& arena) {
    if (!digest_) digest_ = std::make_shared<Digest>(name_);
    return digest_->hex(bytes, arena);
  }

 private:
  Text name_;
  std::shared_ptr<Digest> digest_;
};

struct Sha2 {
  std::optional<Text> operator()(Text bytes, std::int32_t bits, TextArena& arena) {
    for (auto& [size, digest] : digests) {
      if (size == (bits == 0 ? 256 : bits)) return digest(bytes, arena);
    }
    return std::nullopt;
  }

  std::array<std::pair<std::int32_t, LazyDigest>, 4> digests{{{224, LazyDigest("SHA-224")},
                                                              {256, LazyDigest("SHA-256")},
                                                              {384, LazyDigest("SHA-384")},
                                                              {512, LazyDigest("SHA-512")}}};
};

template <class Word>
Word little_endian(Word word) {
  return std::endian::native == std::endian::little ? word : std::byteswap(word);
}

std::uint32_t take_word(Text& bytes) {
  std::uint32_t word = 0;
  std::memcpy(&word, bytes.data(), sizeof word);
  bytes.remove_prefix(sizeof word);
  return little_endian(word);
}

/// MurmurHash3 of 32 bits, but for the last bytes, which Spark mixes in one by one and with their signs.
std::uint32_t murmur3(Text bytes, std::uint32_t hash) {
  const auto size = static_cast<std::uint32_t>(bytes.size());
  const auto mix = [&](std::uint32_t word) {
    hash = std::rotl(hash ^ std::rotl(word * 0xCC9E2D51, 15) * 0x1B873593, 13) * 5 + 0xE6546B64;
  };
  while (bytes.size() >= 4) mix(take_word(bytes));
  for (const char byte : bytes) mix(static_cast<std::int8_t>(byte));
  hash ^= size;
  hash = (hash ^ hash >> 16) * 0x85EBCA6B;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35;
  return hash ^ hash >> 16;
}

std::uint64_t xxhash64(Text bytes, std::uint64_t seed) { return XXH64(bytes.data(), bytes.size(), seed); }

/// As Java's `BigInteger` has them: the highest first, and only as many as the sign needs.
std::string shortest_bytes(Int128 number) {
  std::string bytes;
  for (; number < -128 || number > 127; number >>= 8) bytes += static_cast<char>(number);
  bytes += static_cast<char>(number);
  std::ranges::reverse(bytes);
  return bytes;
}

/// The hash so far is the seed for the next value that is not NULL.
template <class Word, Word (*hash_bytes)(Text, Word)>
Word hash_value(const Value& value, SqlType type, Word seed) {
  const auto hash_number = [&](auto number) {
    const auto bytes = std::bit_cast<std::array<char, sizeof number>>(little_endian(number));
    return hash_bytes({bytes.data(), bytes.size()}, seed);
  };
  if (value.is_null()) return seed;
  switch (type.kind()) {
    case Kind::boolean:
    case Kind::int32:
      return hash_number(value.as_int());
    case Kind::int64:
      return hash_number(value.as_long());
    case Kind::float64: {
      const std::uint64_t bits = value.as_double() == 0 ? 0 : canonical_bits(value.as_double());
      if (!type.is(real)) return hash_number(bits);
      return hash_number(std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(bits))));
    }
    case Kind::int128:
      return hash_bytes(shortest_bytes(unbox_int128(value)), seed);
    case Kind::string:
      return hash_bytes(value.as_string(), seed);
    default:
      for (std::size_t i = 0; i < value.items().size(); ++i) {
        seed = hash_value<Word, hash_bytes>(value.items()[i], type.members()[type.is(array) ? 0 : i].type, seed);
      }
      return seed;
  }
}

template <class Word, Word (*hash_bytes)(Text, Word)>
std::optional<Signature> resolve_hash(SqlArguments arguments) {
  constexpr Word sparks_seed = 42;
  const auto types = types_of(arguments);
  if (types.empty()) return std::nullopt;
  if (!std::ranges::all_of(types, has_order)) {
    throw Error(Code::script, "a MAP has no hash, as equal ones can differ in order");
  }
  return boxed_signature(types, sizeof(Word) == 4 ? integer : bigint,
                         [types](std::span<const Value> values, TextArena&) {
                           Word hash = sparks_seed;
                           for (std::size_t i = 0; i < values.size(); ++i)
                             hash = hash_value<Word, hash_bytes>(values[i], types[i], hash);
                           return Value(static_cast<std::make_signed_t<Word>>(hash));
                         });
}

}  // namespace

void add_sql_hashes(Registry& registry) {
  registry.add({{"md5"},
                "md5(bytes): the MD5 digest in hexadecimal.",
                {"md5('abc')", "900150983cd24fb0d6963f7d28e17f72"},
                one_of({signature({binary}, string, LazyDigest("MD5"))})});
  registry.add({{"sha1", "sha"},
                "sha1(bytes): the SHA-1 digest in hexadecimal.",
                {"sha1('abc')", "a9993e364706816aba3e25717850c26c9cd0d89d"},
                one_of({signature({binary}, string, LazyDigest("SHA-1"))})});
  registry.add({{"sha2"},
                "sha2(bytes, bits): the SHA-2 digest of 224, 256, 384 or 512 bits in hexadecimal. 0 means 256, and any "
                "other number gives NULL.",
                {"sha2('abc', 224)", "23097d223405d8228642a477bda255b32aadbce4bda0b3f7e36c9da7"},
                one_of({signature({binary, integer}, string, Sha2())})});
  registry.add({{"crc32"},
                "crc32(bytes): the checksum that gzip uses.",
                {"crc32('abc')", "891568578"},
                one_of({signature({binary}, bigint, [](Text bytes) {
                  return static_cast<std::int64_t>(
                      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
                })})});
  registry.add({{"hash"},
                "hash(value, ...): the Murmur3 hash of the values, as Spark has it.",
                {"hash(1)", "-559580957"},
                resolve_hash<std::uint32_t, murmur3>});
  registry.add({{"xxhash64"},
                "xxhash64(value, ...): the 64-bit xxHash of the values, as Spark has it.",
                {"xxhash64(1)", "-6698625589789238999"},
                resolve_hash<std::uint64_t, xxhash64>});
}

}  // namespace galley
