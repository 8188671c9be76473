#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/unicode.h"
#include "translate/text_forms.h"

// After the value, and a count for those that mask a part, the arguments are the replacements for capitals, small
// letters, digits, other characters, the digits of a number, a day, a month and a year. A NULL is read as '' or 0.
namespace galley::translate {
namespace {

using texts::Unit;
using Use = Function::Use;

enum MaskSetting : std::uint8_t {
  for_capitals,
  for_small_letters,
  for_digits,
  for_others,
  number_digit,
  for_day,
  for_month,
  for_year
};

constexpr std::int64_t unmasked = -1;

bool masks_all(const Call& call) { return call.name == "mask"; }

std::size_t index_of(const Call& call, std::size_t setting) { return setting + (masks_all(call) ? 1 : 2); }

/// A text counts as its first character.
std::int64_t setting_of(const Call& call, std::size_t setting, std::int64_t usual) {
  const std::size_t index = index_of(call, setting);
  if (index >= call.size()) return usual;
  if (call[index].type.is_integer()) return call[index].is_null ? 0 : call.whole(index);
  if (call[index].is_null || call.text(index).empty()) return usual;
  std::size_t start = 0;
  const std::string& text = call.text(index);
  return texts::unit_of(call) == Unit::byte ? static_cast<unsigned char>(text[0]) : next_code_point(text, start);
}

/// One outside the bounds counts as the usual one.
std::int64_t setting_within(const Call& call, MaskSetting setting, const Range& bounds, std::int64_t usual) {
  const std::int64_t given = setting_of(call, setting, usual);
  return bounds.contains(given) || (given == unmasked && setting != number_digit) ? given : usual;
}

Value masked_count(const Call& call) {
  constexpr int usual = 4;
  if (call.size() == 1) return literal(usual);
  if (call[1].is_null || call[1].whole())
    return literal(std::clamp<std::int64_t>(call[1].whole().value_or(0), 0, texts::most_bytes));
  return spark(Kind::integer, "least(greatest($1, 0), $2)", call[1], texts::most_bytes);
}

/// The text, with `mask` applied to the part that the function's name says.
Value partly_masked(const Call& call, const Value& text, const std::function<Value(const Value&)>& mask) {
  if (masks_all(call)) return mask(text);
  const Value count = masked_count(call);
  const bool counts_from_start = call.name.contains("first");
  const Value head = counts_from_start ? spark(Kind::string, "left($1, $2)", text, count)
                                       : spark(Kind::string, "left($1, length($1) - $2)", text, count);
  const Value tail = counts_from_start ? spark(Kind::string, "substr($1, $2 + 1)", text, count)
                                       : spark(Kind::string, "right($1, $2)", text, count);
  const bool masks_head = counts_from_start != call.name.contains("show");
  return spark(Kind::string, "concat($1, $2)", masks_head ? mask(head) : head, masks_head ? tail : mask(tail));
}

/// What replaces each of the four classes of characters.
using Replacements = std::array<std::int64_t, 4>;

constexpr Replacements usual_replacements{'X', 'x', 'n', unmasked};

Replacements replacements_of(const Call& call) {
  Replacements all{};
  for (std::size_t setting = 0; setting < all.size(); ++setting) {
    std::int64_t code = setting_of(call, setting, usual_replacements[setting]);
    if (code != unmasked && texts::unit_of(call) == Unit::byte) code &= 0xFF;
    const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    if (code == 0 || code < unmasked || code > 0x10FFFF || is_surrogate)
      call.refuse(formatted("Spark cannot mask with the code {}", code), "mask with another character");
    if (code > 0xFFFF && call.context.target.is_3_1())
      call.refuse("Spark 3.1 cannot mask with a character beyond U+FFFF", "mask with another character");
    all[setting] = code;
  }
  return all;
}

MaskSetting class_of(char c) {
  return ascii_lower(c) != c   ? for_capitals
         : ascii_upper(c) != c ? for_small_letters
         : is_digit(c)         ? for_digits
                               : for_others;
}

/// Whether the classes can be replaced in turn, without masking a replacement again.
bool can_replace_in_turn(const Replacements& replacements) {
  for (std::size_t setting = 0; setting < replacements.size(); ++setting) {
    const std::int64_t code = replacements[setting];
    if (code == unmasked) continue;
    const MaskSetting own = class_of(static_cast<char>(code));
    if (code >= 0x80 || code == '$' || code == '\\' || (own > setting && replacements[own] != unmasked)) return false;
  }
  return true;
}

Value with_classes_replaced(Value text, const Replacements& replacements, Unit unit) {
  constexpr std::array ascii_classes{"[A-Z]", "[a-z]", "[0-9]", "[^A-Za-z0-9]"};
  constexpr std::array unicode_classes{R"(\p{javaUpperCase})", R"(\p{javaLowerCase})", "[0-9]",
                                       R"([^\p{javaUpperCase}\p{javaLowerCase}0-9])"};
  // Otherwise each class is first reduced to one of its members.
  constexpr std::string_view members = "Aa0*";
  const bool is_direct = can_replace_in_turn(replacements);
  std::string from;
  std::string to;
  for (std::size_t setting = 0; setting < replacements.size(); ++setting) {
    if (replacements[setting] == unmasked) continue;
    from += members[setting];
    append_code_point(to, static_cast<char32_t>(replacements[setting]));
    text = spark(Kind::string, "regexp_replace($1, $2, $3)", text,
                 (unit == Unit::byte ? ascii_classes : unicode_classes)[setting],
                 std::string(1, is_direct ? to.back() : from.back()));
  }
  return is_direct ? text : spark(Kind::string, "translate($1, $2, $3)", text, from, to);
}

Value masked_text(const Call& call) {
  const Unit unit = texts::unit_of(call);
  if (unit == Unit::character && masks_all(call) && is_malformed(call[0])) return null_of(Kind::string);
  texts::refuse_malformed_characters(call);
  const Replacements replacements = replacements_of(call);
  const bool stays_ascii = call[0].is_ascii && std::ranges::max(replacements) < 0x80;
  const auto mask = [&](const Value& part) {
    return stays_ascii && replacements == usual_replacements && !call.context.target.is_3_1()
               ? spark(Kind::string, "mask($1)", part)
               : with_classes_replaced(part, replacements, call[0].is_ascii ? Unit::byte : unit);
  };
  const bool ignores_bytes = masks_all(call) && replacements == usual_replacements && !is_malformed(call[0]);
  Value result = unit == Unit::character || stays_ascii || ignores_bytes
                     ? partly_masked(call, call[0], mask)
                     : texts::gathered(partly_masked(call, texts::spread(call.context, call[0]), mask));
  return std::move(result).ascii(stays_ascii).never_null(!call[0].may_be_null);
}

char masking_digit(const Call& call) {
  const std::size_t index = index_of(call, number_digit);
  if (index >= call.size() || call[index].type.is_integer())
    return static_cast<char>('0' + setting_within(call, number_digit, {0, 9}, 1));
  if (call[index].is_null || call.text(index).size() != 1 || !is_digit(call.text(index)[0]))
    call.context.reject(formatted("{}() masks a number with one digit", call.name));
  return call.text(index)[0];
}

Value masked_number(const Call& call) {
  const Value& number = call[0];
  if (!masks_all(call) && number.whole() == std::numeric_limits<std::int64_t>::min())
    call.refuse("Impala overflows for the least BIGINT", "mask its text");
  const std::string masks(10, masking_digit(call));
  const auto mask = [&](const Value& part) {
    return spark(Kind::string, "translate($1, '0123456789', $2)", part, masks);
  };
  const bool has_sign = number.range.low < 0 && !masks_all(call);
  const Value whole = spark(Kind::string, "CAST($1 AS STRING)", number);
  Value text = partly_masked(call, has_sign ? spark(Kind::string, "replace($1, '-', '')", whole) : whole, mask);
  if (has_sign) text = spark(Kind::string, "concat(if($1 < 0, '-', ''), $2)", number, text);
  // Nineteen digits can overflow, and then wrap.
  Value result = number.range.is_within(range_of(Type::decimal(18, 0)))
                     ? spark(Kind::bigint, "CAST($1 AS BIGINT)", text)
                     : spark(Kind::bigint,
                             "CAST(pmod(CAST($1 AS DECIMAL(19, 0)) + 9223372036854775808, 18446744073709551616) "
                             "- 9223372036854775808 AS BIGINT)",
                             text);
  return std::move(result).never_null(!number.may_be_null);
}

/// Months count from 0. The functions that mask a part have no settings for a date, and mask all of it.
Value masked_date(const Call& call) {
  const auto part = [&](std::string_view name, std::int64_t replacement, int offset) {
    return replacement == unmasked ? spark_call(Kind::integer, name, {call[0]}) : literal(replacement + offset);
  };
  const Value years = part("year", setting_within(call, for_year, {1, 9998}, 1), 0);
  const Value months = part("month", setting_within(call, for_month, {0, 11}, 0), 1);
  const Value days = part("day", setting_within(call, for_day, {1, 31}, 1), 0);
  const bool exists = days.range.high <= 28;
  const Value date =
      exists || !call.context.target.ansi
          ? spark(Kind::date, "make_date($1, $2, $3)", years, months, days)
          : spark(Kind::date, "if($3 > day(last_day(make_date($1, $2, 1))), NULL, make_date($1, $2, $3))", years,
                  months, days);
  Value result = texts::null_with(std::span(call.args).first(1), date);
  result.may_be_null = result.may_be_null || !exists;
  return result;
}

Value mask(Call& call) {
  if (call[0].is_null) return null_of(call.result);
  if (call.result.is(Kind::string)) return masked_text(call);
  if (call.result.is(Kind::bigint)) return masked_number(call);
  return call.result.is(Kind::date) ? masked_date(call) : null_of(call.result);
}

Value mask_hash(Call& call) {
  if (!call.result.is(Kind::string)) return null_of(call.result);
  if (!call[0].may_be_null) return call.spark("sha2($1, 256)").never_null().ascii();
  call.context.remark("Impala hashes NULL like ''");
  return call.spark("sha2(coalesce($1, ''), 256)").never_null().ascii();
}

constexpr std::string_view mask_signatures =
    "(STRING) -> STRING; (STRING, STRING, STRING, STRING, STRING) -> STRING; (STRING, INT, INT, INT, STRING) -> STRING;"
    "(STRING, STRING, STRING, STRING, STRING, INT) -> STRING; (STRING, STRING, STRING, STRING, INT, STRING) -> STRING;"
    "(STRING, INT, INT, INT, INT, INT) -> STRING;"
    "(STRING, STRING, STRING, STRING, STRING, INT, INT, INT, INT) -> STRING;"
    "(STRING, STRING, STRING, STRING, INT, STRING, INT, INT, INT) -> STRING;"
    "(STRING, INT, INT, INT, INT, INT, INT, INT, INT) -> STRING;"
    "(BIGINT) -> BIGINT; (BIGINT, STRING, STRING, STRING, STRING, INT) -> BIGINT;"
    "(BIGINT, STRING, STRING, STRING, INT, STRING) -> BIGINT; (BIGINT, INT, INT, INT, INT, INT) -> BIGINT;"
    "(BIGINT, STRING, STRING, STRING, STRING, INT, INT, INT, INT) -> BIGINT;"
    "(BIGINT, STRING, STRING, STRING, INT, STRING, INT, INT, INT) -> BIGINT;"
    "(BIGINT, INT, INT, INT, INT, INT, INT, INT, INT) -> BIGINT;"
    "(DATE) -> DATE; (DATE, STRING, STRING, STRING, STRING, INT, INT) -> DATE;"
    "(DATE, STRING, STRING, STRING, STRING, INT, INT, INT) -> DATE;"
    "(DATE, STRING, STRING, STRING, INT, STRING, INT, INT, INT) -> DATE;"
    "(DATE, STRING, STRING, STRING, STRING, INT, INT, INT, INT) -> DATE;"
    "(DATE, INT, INT, INT, INT, INT, INT, INT, INT) -> DATE;"
    "(BOOLEAN) -> BOOLEAN; (BOOLEAN, STRING, STRING, STRING, INT, STRING, INT, INT, INT) -> BOOLEAN;"
    "(DOUBLE) -> DOUBLE; (DOUBLE, STRING, STRING, STRING, INT, STRING, INT, INT, INT) -> DOUBLE;"
    "(TIMESTAMP) -> TIMESTAMP; (TIMESTAMP, STRING, STRING, STRING, INT, STRING, INT, INT, INT) -> TIMESTAMP";

constexpr std::string_view part_signatures =
    "(STRING) -> STRING; (STRING, INT) -> STRING; (STRING, INT, STRING, STRING, STRING, STRING) -> STRING;"
    "(STRING, INT, INT, INT, INT, STRING) -> STRING; (STRING, INT, STRING, STRING, STRING, STRING, INT) -> STRING;"
    "(STRING, INT, STRING, STRING, STRING, INT, STRING) -> STRING; (STRING, INT, INT, INT, INT, INT, INT) -> STRING;"
    "(BIGINT) -> BIGINT; (BIGINT, INT) -> BIGINT; (BIGINT, INT, STRING, STRING, STRING, STRING, INT) -> BIGINT;"
    "(BIGINT, INT, STRING, STRING, STRING, INT, STRING) -> BIGINT; (BIGINT, INT, INT, INT, INT, INT, INT) -> BIGINT;"
    "(DATE, INT, STRING, STRING, STRING, INT, STRING) -> DATE;"
    "(BOOLEAN, INT, STRING, STRING, STRING, INT, STRING) -> BOOLEAN;"
    "(DOUBLE, INT, STRING, STRING, STRING, INT, STRING) -> DOUBLE;"
    "(TIMESTAMP, INT, STRING, STRING, STRING, INT, STRING) -> TIMESTAMP";

constexpr auto mask_family = std::to_array<Function>({
    {"mask", mask_signatures, mask, "regexp_replace, translate or make_date. The replacements must be constants.",
     Use::scalar},
    {"mask_first_n mask_last_n mask_show_first_n mask_show_last_n", part_signatures, mask,
     "As mask, over a part of the bytes or digits.", Use::scalar},
    {"mask_hash",
     "(STRING) -> STRING; (BIGINT) -> BIGINT; (DOUBLE) -> DOUBLE; (BOOLEAN) -> BOOLEAN; (TIMESTAMP) -> TIMESTAMP;"
     "(DATE) -> DATE",
     mask_hash, "sha2 of a text, and NULL for other types.", Use::scalar},
});

}  // namespace

std::span<const Function> mask_functions() { return mask_family; }

}  // namespace galley::translate
