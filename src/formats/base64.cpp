#include "formats/base64.h"

#include <openssl/evp.h>

#include <array>

#include "base/error.h"

namespace galley {

std::string_view encode_base64(std::string_view bytes, TextArena& arena) {
  char* const out = arena.begin((bytes.size() + 2) / 3 * 4 + 1);  // OpenSSL adds a NUL.
  return arena.finish(out + EVP_EncodeBlock(reinterpret_cast<unsigned char*>(out),
                                            reinterpret_cast<const unsigned char*>(bytes.data()),
                                            static_cast<int>(bytes.size())));
}

// OpenSSL's decoder skips blanks and insists on padding, where Java does neither.
std::string_view decode_base64(std::string_view text, TextArena& arena) {
  static constexpr auto values = [] {
    std::array<int, 256> table{};
    table.fill(-1);
    for (int value = 0; const char c : base64_alphabet) table[static_cast<unsigned char>(c)] = value++;
    return table;
  }();
  const auto invalid = [&](std::string_view cause) {
    return Error(Code::data, "{} is not Base64: {}", shown(text), cause);
  };

  const std::string_view digits = text.substr(0, text.find_last_not_of('=') + 1);
  char* out = arena.begin(digits.size());
  unsigned bits = 0;
  int bit_count = 0;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const int value = values[static_cast<unsigned char>(digits[i])];
    if (value < 0) throw invalid(formatted("character {} is not of its alphabet", i + 1));
    bits = bits << 6 | value;
    bit_count += 6;
    if (bit_count < 8) continue;
    bit_count -= 8;
    *out++ = static_cast<char>(bits >> bit_count);
  }
  if (digits.size() % 4 == 1) throw invalid("one character is left over");
  if (text.size() != digits.size() && text.size() != (digits.size() + 3) / 4 * 4) throw invalid("its padding is wrong");
  return arena.finish(out);
}

}  // namespace galley
