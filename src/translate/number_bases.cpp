#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.h"
#include "base/unicode.h"
#include "translate/math_rewrites.h"
#include "translate/numbers.h"

// conv and unhex. Impala's conv reads a signed BIGINT, or -1 if that overflows; Spark's reads an unsigned one.
namespace galley::translate {
namespace {

constexpr std::string_view all_digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr Range bases{2, all_digits.size()};

bool is_base(std::int64_t number) { return bases.contains(std::abs(number)); }

std::int64_t read_text(std::string_view text, int base) {
  text.remove_prefix(std::min(text.find_first_not_of(ascii_blanks), text.size()));
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error == std::errc::result_out_of_range) return -1;
  text.remove_prefix(end - text.data());
  const bool ends_well =
      text.find_first_not_of(ascii_blanks) == std::string_view::npos || all_digits.contains(ascii_upper(text[0]));
  return ends_well ? number : 0;
}

/// The decimal digits are taken for those of the base. An overflow is noticed only if it leaves the sum too small.
std::int64_t reread_in_base(std::int64_t written, int base) {
  if (base <= 10) return read_text(std::to_string(written), base);
  std::uint64_t sum = 0;
  std::uint64_t place = 1;
  for (std::int64_t rest = written; rest != 0; rest /= 10, place *= base) {
    const std::int64_t digit = std::abs(rest % 10);
    sum += digit * place;
    if (static_cast<std::int64_t>(sum) < digit) return -1;
  }
  return static_cast<std::int64_t>(written < 0 ? -sum : sum);
}

std::string written_in(std::int64_t number, int base) {
  std::array<char, 65> room{};
  char* const last = room.data() + room.size();
  char* const end = base < 0 ? std::to_chars(room.data(), last, number, -base).ptr
                             : std::to_chars(room.data(), last, static_cast<std::uint64_t>(number), base).ptr;
  return upper_cased({room.data(), end});
}

Value constant_conversion(const Value& number, int from, int to) {
  if (from < 0) return number.whole().value_or(0) < 0 ? literal("0") : null_of(Kind::string);
  return literal(written_in(number.text ? read_text(*number.text, from) : reread_in_base(*number.whole(), from), to));
}

/// A regular expression for a text's sign and digits, whose group has the digits but the zeros in front.
Value number_pattern(const Value& base, std::string_view ending) {
  constexpr std::string_view start = R"((?i)^\s*[+-]?0*+([0)";
  const std::string end = formatted("]*+){}", ending);
  if (!base.whole()) return spark(Kind::string, "concat($1, left($2, $3), $4)", start, all_digits, base, end);
  const char last = all_digits[*base.whole() - 1];
  return literal(formatted("{}{}{}{}", start, is_digit(last) ? "-" : "-9A-", last, end));
}

/// The BIGINT that Impala reads from a text that is not NULL.
Value read_in_spark(const Context& context, const Value& text, const Value& base) {
  const Value digits = spark(Kind::string, "concat('0', regexp_extract($1, $2, 1))", text, number_pattern(base, ""));
  // Only Spark 3.5 is sure to give a number for too many digits.
  const Value magnitude =
      context.target.ansi || context.target.is_3_1()
          ? spark(Kind::string,
                  "if(lpad(upper($1), 66, '0') > lpad(conv('-1', 10, $2), 66, '0'), NULL, conv($1, $2, 10))", digits,
                  base)
          : spark(Kind::string, "conv($1, $2, 10)", digits, base);
  const Value decimal = spark(Kind::string, "concat(if($1 RLIKE $2, '-', ''), $3)", text, R"(^\s*-)", magnitude);
  const Value number = cast_or_null(context, decimal, Kind::bigint);
  return spark(Kind::bigint, "coalesce($1 * if($2 RLIKE $3, 1, 0), -1)", number, text,
               number_pattern(base, R"((?:[0-9A-Z]|\s*\z))"));
}

Value write_in_spark(const Value& number, const Value& base) {
  if (base.whole() == 16) return spark(Kind::string, "hex($1)", number);
  if (base.whole() == 2) return spark(Kind::string, "bin($1)", number);
  return number.range.low >= 0 ? spark(Kind::string, "conv($1, 10, $2)", spark_cast(number, Kind::string), base)
                               : spark(Kind::string, "conv(hex($1), 16, $2)", number, base);
}

/// For a source base that is valid.
Value conversion(const Call& call) {
  const Value& number = call[0];
  const Value& from = call[1];
  if (number.type.is_integer() && from.whole() == 10) return write_in_spark(number, call[2]);
  // Twelve digits fit in every base.
  if (number.type.is_integer() && from.range.high > 10 && magnitude(number.range) >= 1e12L)
    call.warn("if the digits of the integer overflow BIGINT in their base, Impala may give another wrong number");
  call.context.remark("conv reads a signed number, and 0 from bad text");
  const Value read = read_in_spark(call.context, spark_cast(number, Kind::string), from);
  return write_in_spark(number.may_be_null ? spark(Kind::bigint, "nvl2($1, $2, NULL)", number, read) : read, call[2]);
}

}  // namespace

Value convert_base(Call& call) {
  const Value& number = call[0];
  const std::optional<std::int64_t> from = call[1].whole();
  const std::optional<std::int64_t> to = call[2].whole();
  if ((from && !is_base(*from)) || (to && !is_base(*to))) return null_of(Kind::string);
  if (from && to && (number.text || number.whole()))
    return constant_conversion(number, static_cast<int>(*from), static_cast<int>(*to));
  if (call[1].range.is_within(bases)) return conversion(call).ascii();
  // No digit is valid in a negative base, which Impala allows for a negative integer.
  const Value otherwise = number.type.is_integer()
                              ? call.spark("if($1 < 0 AND $2 BETWEEN -36 AND -2, conv('0', 10, $3), NULL)")
                              : null_of(Kind::string);
  if (from) return Value(otherwise).ascii();
  return call.spark("if($2 BETWEEN 2 AND 36, $4, $5)", conversion(call), otherwise).ascii();
}

Value bytes_of_hex(Call& call) {
  if (!call[0].text) {
    return null_with_arguments(
        call, call.spark("if(length($1) % 2 = 1 OR $1 RLIKE '[^0-9A-Fa-f]', '', CAST(unhex($1) AS STRING))"));
  }
  const std::string& digits = *call[0].text;
  if (digits.size() % 2 == 1) return literal("");
  std::string bytes;
  for (const char* pair = digits.data(); pair != digits.data() + digits.size(); pair += 2) {
    unsigned char byte = 0;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) return literal("");
    bytes.push_back(static_cast<char>(byte));
  }
  return literal(bytes);
}

}  // namespace galley::translate
