#include <algorithm>
#include <bit>
#include <charconv>

#include "base/unicode.h"
#include "functions/sql_library.h"
#include "functions/sql_operation.h"
#include "spi/sql_coercion.h"

// Operations on the bits of integers, and their digits in other bases.
namespace galley {
namespace {

using enum SqlType::Id;
using namespace kernels;

/// The integral type of all the arguments, which are so many.
std::optional<SqlType> integral_type(SqlArguments arguments, std::size_t count) {
  if (arguments.size() != count) return std::nullopt;
  const std::optional<SqlType> type = common_type(arguments.front().type, arguments.back().type);
  if (type == null) return integer;
  return type && type->is_integral() ? type : std::nullopt;
}

template <class Combine>
Resolver bitwise(const char* sign) {
  return [sign](SqlArguments arguments) {
    return integral_type(arguments, 2).transform([sign](SqlType type) {
      return visit_integral(type, [&]<class Cell>() {
        return signature_of({sign, {type, type}, type}, [](Cell a, Cell b) -> Cell { return Combine()(a, b); });
      });
    });
  };
}

std::optional<Signature> complement(SqlArguments arguments) {
  return integral_type(arguments, 1).transform([](SqlType type) {
    return visit_integral(
        type, [&]<class Cell>() { return signature_of({"~", {type}, type}, [](Cell x) -> Cell { return ~x; }); });
  });
}

/// As in Java, only the low bits of the distance count.
Resolver shifting_bits(const char* name, auto shift) {
  return [name, shift](SqlArguments arguments) {
    const SqlType type = !arguments.empty() && arguments[0].type.is(bigint) ? bigint : integer;
    return visit_integral(type, [&]<class Cell>() {
      return one_of({signature_of({name, {type, integer}, type}, [shift](Cell x, std::int32_t distance) -> Cell {
        return shift(x, distance & (sizeof(Cell) * 8 - 1));
      })})(arguments);
    });
  };
}

std::optional<Signature> bit_at(SqlArguments arguments) {
  if (arguments.size() != 2 || !converts_implicitly(arguments[1].type, integer)) return std::nullopt;
  return integral_type(arguments.first(1), 1).transform([](SqlType type) {
    const int width = std::bit_width(static_cast<std::uint64_t>(Bounds(type).greatest)) + 1;
    const auto refuse = [type, width](std::span<const Value> values) {
      throw Error(Code::data, "a {} has no bit {}: its bits are 0 to {}", type.name(), values[1].as_int(), width - 1);
    };
    return visit_integral(type, [&]<class Cell>() {
      return signature_of({"bit_get", {type, integer}, tinyint, refuse}, [width](Cell x, std::int32_t bit) {
        return bit >= 0 && bit < width ? std::optional(static_cast<std::int32_t>(x >> bit & 1)) : std::nullopt;
      });
    });
  });
}

std::optional<Signature> bit_count(SqlArguments arguments) {
  if (!integral_type(arguments, 1) && (arguments.size() != 1 || !arguments[0].type.is(boolean))) return std::nullopt;
  return signature_of({"bit_count", {bigint}, integer},
                      [](std::int64_t x) -> std::int32_t { return std::popcount(static_cast<std::uint64_t>(x)); });
}

std::string_view digits_of(std::uint64_t number, int base, TextArena& arena, bool negative = false) {
  constexpr std::size_t room = 65;
  char* const begin = arena.begin(room);
  *begin = '-';
  char* const end = std::to_chars(begin + negative, begin + room, number, base).ptr;
  std::transform(begin, end, begin, ascii_upper);
  return arena.finish(end);
}

Signature in_base(const char* name, int base) {
  return signature_of({name, {bigint}, string},
                      [base](std::int64_t x, TextArena& arena) { return digits_of(x, base, arena); });
}

Signature hex_of_bytes(SqlType type) {
  const auto refuse = [](std::span<const Value>) {
    throw Error(Code::limit, "the result of hex would be longer than {} bytes", max_text_bytes);
  };
  return signature_of({"hex", {type}, string, refuse},
                      [](std::string_view bytes, TextArena& arena) -> std::optional<std::string_view> {
                        if (bytes.size() > max_text_bytes / 2) return std::nullopt;
                        char* out = arena.begin(2 * bytes.size());
                        for (const unsigned char byte : bytes) {
                          for (const int half : {byte >> 4, byte & 15}) *out++ = "0123456789ABCDEF"[half];
                        }
                        return arena.finish(out);
                      });
}

std::optional<std::string_view> unhex(std::string_view text, TextArena& arena) {
  char* out = arena.begin(text.size() / 2 + 1);
  // Of an odd number of digits, the first is a byte by itself.
  for (std::size_t size = 2 - text.size() % 2; !text.empty(); text.remove_prefix(size), size = 2) {
    unsigned char byte = 0;
    if (std::from_chars(text.data(), text.data() + size, byte, 16).ptr != text.data() + size) return std::nullopt;
    *out++ = static_cast<char>(byte);
  }
  return arena.finish(out);
}

std::string_view without_spaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

bool can_convert(std::string_view text, std::int64_t from, std::int64_t to) {
  return !without_spaces(text).empty() && from >= 2 && from <= 36 && std::abs(to) >= 2 && std::abs(to) <= 36;
}

/// The number ends at the first character that is no digit. It has 64 bits, and a sign only if `to` is negative.
std::optional<std::string_view> convert(std::string_view text, std::int32_t from, std::int32_t to, TextArena& arena) {
  if (!can_convert(text, from, to)) return std::nullopt;
  text = without_spaces(text);
  const bool negative = text.starts_with('-');
  std::uint64_t number = 0;
  const auto read = std::from_chars(text.data() + negative, text.data() + text.size(), number, from);
  if (read.ec == std::errc::result_out_of_range) return std::nullopt;
  const bool has_top_bit = number >> 63 != 0;
  if (to < 0) return digits_of(has_top_bit ? -number : number, -to, arena, negative || has_top_bit);
  return digits_of(!negative ? number : has_top_bit ? ~std::uint64_t{0} : -number, to, arena);
}

Signature base_conversion() {
  const auto refuse = [](std::span<const Value> values) {
    if (!can_convert(values[0].as_string(), values[1].as_int(), values[2].as_int())) return;
    throw Error(Code::data, "overflow: {} in base {} has more than 64 bits", shown(values[0].as_string()),
                values[1].as_int());
  };
  return signature_of({"conv", {string, integer, integer}, string, refuse, true},
                      [](std::string_view text, std::int32_t from, std::int32_t to, TextArena& arena) {
                        return convert(text, from, to, arena);
                      });
}

}  // namespace

void add_sql_bits(Registry& registry) {
  registry.add({{"&"}, "a & b: the bits that both have.", {"6 & 3", "2"}, bitwise<std::bit_and<>>("&")});
  registry.add({{"|"}, "a | b: the bits that either has.", {"6 | 3", "7"}, bitwise<std::bit_or<>>("|")});
  registry.add({{"^"}, "a ^ b: the bits that only one has.", {"6 ^ 3", "5"}, bitwise<std::bit_xor<>>("^")});
  registry.add({{"~"}, "~a: every bit flipped.", {"~0", "-1"}, complement});
  registry.add({{"shiftleft"},
                "shiftleft(x, distance): the bits of an INT or a BIGINT, moved up.",
                {"shiftleft(3, 2)", "12"},
                shifting_bits("shiftleft", [](auto x, auto distance) { return x << distance; })});
  registry.add({{"shiftright"},
                "shiftright(x, distance): the bits moved down, with the sign kept.",
                {"shiftright(-8, 1)", "-4"},
                shifting_bits("shiftright", [](auto x, auto distance) { return x >> distance; })});
  registry.add({{"shiftrightunsigned"},
                "shiftrightunsigned(x, distance): the bits moved down, with zeros coming in.",
                {"shiftrightunsigned(-1, 28)", "15"},
                shifting_bits("shiftrightunsigned", []<class Cell>(Cell x, auto distance) {
                  return static_cast<std::make_unsigned_t<Cell>>(x) >> distance;
                })});
  registry.add(
      {{"bit_count"}, "bit_count(x): how many bits are set in x as a BIGINT.", {"bit_count(7)", "3"}, bit_count});
  registry.add({{"bit_get", "getbit"},
                "bit_get(x, position): that bit, the lowest being at 0.",
                {"bit_get(4, 2)", "1"},
                bit_at});
  registry.add({{"bin"}, "bin(x): the binary digits of a BIGINT.", {"bin(13)", "1101"}, one_of({in_base("bin", 2)})});
  registry.add({{"hex"},
                "hex(x): the hexadecimal digits of a BIGINT, or of the bytes of a text.",
                {"hex(255)", "FF"},
                one_of({in_base("hex", 16), hex_of_bytes(binary), hex_of_bytes(string)})});
  registry.add({{"unhex"},
                "unhex(text): the bytes that hexadecimal digits stand for. NULL for any other text.",
                {"string(unhex('6162'))", "ab"},
                one_of({signature_of({.name = "unhex", .parameters = {string}, .result = binary, .gives_null = true},
                                     [](std::string_view text, TextArena& arena) { return unhex(text, arena); })})});
  registry.add({{"conv"},
                "conv(text, from, to): a number's digits in another base, 2 to 36. With a negative `to` it has a sign.",
                {"conv('ff', 16, 10)", "255"},
                one_of({base_conversion()})});
}

}  // namespace galley
