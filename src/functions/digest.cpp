#include "functions/digest.h"

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/bytes.h"
#include "base/unicode.h"

namespace galley {
namespace {

using DigestBytes = std::array<unsigned char, EVP_MAX_MD_SIZE>;

struct Algorithm {
  /// OpenSSL knows it by this name too.
  const char* name;
  std::array<std::string_view, 2> aliases;
};

constexpr auto algorithms = std::to_array<Algorithm>({
    {"MD5"},
    {"SHA-1", {"SHA1", "SHA"}},
    {"SHA-224", {"SHA224"}},
    {"SHA-256", {"SHA256"}},
    {"SHA-384", {"SHA384"}},
    {"SHA-512", {"SHA512"}},
    {"SHA-512/224", {"SHA512/224"}},
    {"SHA-512/256", {"SHA512/256"}},
    {"SHA3-224"},
    {"SHA3-256"},
    {"SHA3-384"},
    {"SHA3-512"},
});

const char* standard_name(std::string_view name) {
  const auto is_name = [&](std::string_view known) { return !known.empty() && equal_ignoring_case(known, name); };
  for (const Algorithm& algorithm : algorithms) {
    if (is_name(algorithm.name) || std::ranges::any_of(algorithm.aliases, is_name)) return algorithm.name;
  }
  std::string known = "MD2";
  for (const Algorithm& algorithm : algorithms) known += formatted(", {}", algorithm.name);
  throw Error(Code::data, "there is no digest algorithm {}", shown(name)).hint("the algorithms are " + known);
}

/// RFC 1319.
class Md2 {
 public:
  static std::size_t digest(std::string_view bytes, DigestBytes& out) {
    Md2 md2;
    Block block;
    for (bool padded = false; !padded;) {
      const std::size_t size = std::min(bytes.size(), block_size);
      padded = size < block_size;
      block.fill(block_size - size);
      std::ranges::copy(bytes.substr(0, size), block.begin());
      bytes.remove_prefix(size);
      md2.add_to_checksum(block);
      md2.mix(block);
    }
    md2.mix(md2.checksum_);
    std::copy_n(md2.state_.begin(), block_size, out.begin());
    return block_size;
  }

 private:
  static constexpr std::size_t block_size = 16;
  static constexpr std::size_t rounds = 18;
  using Block = std::array<std::uint8_t, block_size>;

  /// The standard's permutation, made from the digits of pi.
  static constexpr std::array<std::uint8_t, 256> substitution{
      41,  46,  67,  201, 162, 216, 124, 1,   61,  54,  84,  161, 236, 240, 6,   19,  98,  167, 5,   243, 192, 199,
      115, 140, 152, 147, 43,  217, 188, 76,  130, 202, 30,  155, 87,  60,  253, 212, 224, 22,  103, 66,  111, 24,
      138, 23,  229, 18,  190, 78,  196, 214, 218, 158, 222, 73,  160, 251, 245, 142, 187, 47,  238, 122, 169, 104,
      121, 145, 21,  178, 7,   63,  148, 194, 16,  137, 11,  34,  95,  33,  128, 127, 93,  154, 90,  144, 50,  39,
      53,  62,  204, 231, 191, 247, 151, 3,   255, 25,  48,  179, 72,  165, 181, 209, 215, 94,  146, 42,  172, 86,
      170, 198, 79,  184, 56,  210, 150, 164, 125, 182, 118, 252, 107, 226, 156, 116, 4,   241, 69,  157, 112, 89,
      100, 113, 135, 32,  134, 91,  207, 101, 230, 45,  168, 2,   27,  96,  37,  173, 174, 176, 185, 246, 28,  70,
      97,  105, 52,  64,  126, 15,  85,  71,  163, 35,  221, 81,  175, 58,  195, 92,  249, 206, 186, 197, 234, 38,
      44,  83,  13,  110, 133, 40,  132, 9,   211, 223, 205, 244, 65,  129, 77,  82,  106, 220, 55,  200, 108, 193,
      171, 250, 36,  225, 123, 8,   12,  189, 177, 74,  120, 136, 149, 139, 227, 99,  232, 109, 233, 203, 213, 254,
      59,  0,   29,  57,  242, 239, 183, 14,  102, 88,  208, 228, 166, 119, 114, 248, 235, 117, 75,  10,  49,  68,
      80,  180, 143, 237, 31,  26,  219, 153, 141, 51,  159, 17,  131, 20};

  void add_to_checksum(const Block& block) {
    std::uint8_t last = checksum_.back();
    for (std::size_t i = 0; i < block_size; ++i) last = checksum_[i] ^= substitution[block[i] ^ last];
  }

  void mix(const Block& block) {
    for (std::size_t i = 0; i < block_size; ++i) {
      state_[block_size + i] = block[i];
      state_[2 * block_size + i] = block[i] ^ state_[i];
    }
    std::uint8_t last = 0;
    for (std::size_t round = 0; round < rounds; ++round) {
      for (std::uint8_t& byte : state_) last = byte ^= substitution[last];
      last += round;
    }
  }

  std::array<std::uint8_t, 3 * block_size> state_{};
  Block checksum_{};
};

}  // namespace

class Digest::OpenSsl {
 public:
  explicit OpenSsl(const char* name) : algorithm_(EVP_MD_fetch(nullptr, name, nullptr), EVP_MD_free) {
    if (!algorithm_) throw Error(Code::io, "this system's OpenSSL does not offer {}", name);
  }

  std::size_t digest(std::string_view bytes, DigestBytes& out) {
    unsigned size = 0;
    require(context_ && EVP_DigestInit_ex2(context_.get(), algorithm_.get(), nullptr) &&
                EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) &&
                EVP_DigestFinal_ex(context_.get(), out.data(), &size),
            "OpenSSL failed to compute a digest");
    return size;
  }

 private:
  std::unique_ptr<EVP_MD, decltype(&EVP_MD_free)> algorithm_;
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

Digest::Digest(std::string_view name) {
  constexpr std::string_view provider = "SUN ";
  if (equal_ignoring_case(name.substr(0, provider.size()), provider)) name.remove_prefix(provider.size());
  if (!equal_ignoring_case(name, "MD2")) openssl_ = std::make_unique<OpenSsl>(standard_name(name));
}

Digest::~Digest() = default;

std::string_view Digest::hex(std::string_view bytes, TextArena& arena) {
  DigestBytes digest;
  const std::size_t size = openssl_ ? openssl_->digest(bytes, digest) : Md2::digest(bytes, digest);
  char* out = arena.begin(2 * size);
  for (const unsigned char byte : std::span(digest).first(size)) out = write_hex_byte(out, byte);
  return arena.finish(out);
}

}  // namespace galley
