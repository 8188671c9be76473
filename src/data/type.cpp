#include "data/type.h"

#include <array>
#include <bit>
#include <cstring>

namespace galley {
namespace {

constexpr auto sign_bit = static_cast<unsigned __int128>(1) << 127;

}  // namespace

std::string type_name(Type type) {
  static constexpr std::array names{"Boolean", "Integer", "Long", "Double", "Number",
                                    "Int128",  "String",  "Any",  "Origin"};
  if (type.sql) return type.sql.name() + (type.nullable ? "?" : "");
  return std::string(names[std::to_underlying(type.kind)]) + (type.nullable && type.kind != Kind::any ? "?" : "");
}

Value box_int128(Int128 cell) {
  const auto bytes = std::bit_cast<std::array<char, sizeof cell>>(std::byteswap(cell ^ sign_bit));
  return Value(std::string_view(bytes));
}

Int128 unbox_int128(const Value& value) {
  unsigned __int128 bits = 0;
  std::memcpy(&bits, value.as_string().data(), sizeof bits);
  return static_cast<Int128>(std::byteswap(bits) ^ sign_bit);
}

}  // namespace galley
