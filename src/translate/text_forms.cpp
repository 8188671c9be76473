#include "translate/text_forms.h"

#include <algorithm>

#include "base/unicode.h"
#include "translate/conversions.h"

namespace galley::translate::texts {
namespace {

bool is_plain_call(const sql::Expr& expr) {
  return expr.form == sql::Expr::Form::call &&
         std::ranges::all_of(expr.args, [](const sql::Expr& part) { return part.args.empty(); });
}

void remark_on_bytes(Context& context, const Value& text) {
  if (!is_known(text)) context.remark("Impala counts bytes");
}

std::string known_padded(std::string_view side, const std::string& text, std::size_t size, std::string_view padding) {
  std::string filling;
  while (!padding.empty() && text.size() + filling.size() < size) filling += padding[filling.size() % padding.size()];
  return (side == "lpad" ? filling + text : text + filling).substr(0, size);
}

}  // namespace

Unit unit_of(const Call& call) {
  const bool is_utf8 = call.name.contains("utf8") || (call.context.options.utf8_mode && !call.name.ends_with("_ascii"));
  return is_utf8 ? Unit::character : Unit::byte;
}

bool is_known(const Value& value) { return !value.may_be_null && (value.text || value.whole()); }

bool are_known(std::span<const Value> values) { return std::ranges::all_of(values, is_known); }

void refuse_malformed_characters(const Call& call) {
  if (unit_of(call) == Unit::character && std::ranges::any_of(call.args, is_malformed))
    call.refuse("Spark reads the characters of a text that is not UTF-8 in another way", "work on its bytes");
}

bool may_be_empty(const Value& text) { return !text.text || text.text->empty(); }

Value made_of(std::span<const Value> arguments, Value result) {
  const auto adds_only_ascii = [](const Value& argument) { return argument.is_ascii || argument.type.is_number(); };
  return std::move(result)
      .never_null(std::ranges::none_of(arguments, &Value::may_be_null))
      .ascii(std::ranges::all_of(arguments, adds_only_ascii));
}

Value known_as(Value result, std::string_view text) {
  if (std::ssize(text) > most_known_bytes) return result;
  Value known = literal(text);
  // Nobody wants to read a long padding spelt out.
  constexpr std::size_t longest_literal = 255;
  if ((known.is_ascii && is_plain_call(result.expr)) || (text.size() > longest_literal && !is_malformed(known)))
    known.expr = std::move(result.expr);
  return known;
}

Value null_with(std::span<const Value> arguments, Value result) {
  std::vector<Operand> tests;
  for (const Value& argument : arguments) {
    if (argument.may_be_null) tests.emplace_back(spark(Kind::boolean, "$1 IS NULL", argument));
  }
  result.may_be_null = !tests.empty();
  if (tests.empty()) return result;
  const Operand any = tests.size() == 1 ? tests[0] : spark_operation(Kind::boolean, "OR", std::move(tests));
  result.expr = spark(result.type, "if($1, NULL, $2)", any, result).expr;
  return result;
}

Value wrapped(Context& context, const Value& number) {
  if (number.range.is_within(range_of(Kind::integer))) return number;
  if (const auto known = number.whole()) return literal(static_cast<std::int32_t>(*known));
  return cast(context, number, Kind::integer);
}

Value clamped(const Value& number) {
  const Range room = range_of(Kind::integer);
  if (number.range.is_within(room)) return number;
  const auto nearest = [&](long double bound) { return std::clamp(bound, room.low, room.high); };
  if (number.whole()) return literal(static_cast<std::int64_t>(nearest(number.range.low)));
  return spark(Kind::integer,
               "CAST(CASE WHEN $1 > 2147483647 THEN 2147483647 WHEN $1 < -2147483648 THEN -2147483648 ELSE $1 END AS "
               "INT)",
               number)
      .within(nearest(number.range.low), nearest(number.range.high))
      .never_null(!number.may_be_null);
}

Value opposite(const Value& number) {
  return number.whole() ? literal(-*number.whole()) : spark(Kind::integer, "-$1", number);
}

Value length_in(Unit unit, const Value& text) {
  Value length = spark_call(Kind::integer, unit == Unit::byte ? "octet_length" : "length", {text});
  length = std::move(length).within(0, most_bytes).never_null(!text.may_be_null);
  if (!text.text) return length;
  const auto counts = [&](char byte) { return unit == Unit::byte || !is_continuation(byte); };
  const std::int64_t count = std::ranges::count_if(*text.text, counts);
  if (unit == Unit::character && is_known(text) && is_malformed(text)) length.expr = literal(count).expr;
  return std::move(length).within(count, count);
}

Value as_bytes(Context& context, const Value& text) {
  remark_on_bytes(context, text);
  return spark_cast(text, Kind::binary);
}

Value from_bytes(const Value& bytes) { return spark_cast(bytes, Kind::string); }

Value spread(Context& context, const Value& text) {
  if (text.is_ascii) return text;
  remark_on_bytes(context, text);
  return spark(Kind::string, "decode($1, 'ISO-8859-1')", text).never_null(!text.may_be_null);
}

Value gathered(const Value& characters) {
  if (characters.is_ascii) return characters;
  return spark(Kind::string, "CAST(encode($1, 'ISO-8859-1') AS STRING)", characters)
      .never_null(!characters.may_be_null);
}

Value padded(Context& context, std::string_view side, const Value& text, const Value& size, const Value& padding) {
  const std::vector arguments{text, size, padding};
  const Value result = [&] {
    if (text.is_ascii && padding.is_ascii) return spark_call(Kind::string, side, {text, size, padding});
    if (context.target.is_3_1())
      return gathered(spark_call(Kind::string, side, {spread(context, text), size, spread(context, padding)}));
    return from_bytes(spark_call(Kind::binary, side, {as_bytes(context, text), size, as_bytes(context, padding)}));
  }();
  if (!are_known(arguments) || *size.whole() > most_known_bytes) return made_of(arguments, result);
  return known_as(result, known_padded(side, *text.text, *size.whole(), *padding.text));
}

Value leading(Context& context, Unit unit, const Value& text, const Value& count) {
  const std::vector arguments{text, count};
  const bool is_plain = text.is_ascii || unit == Unit::character;
  const Value result = is_plain ? spark(Kind::string, "left($1, $2)", text, count)
                                : from_bytes(spark(Kind::binary, "left($1, $2)", as_bytes(context, text), count));
  if (!are_known(arguments) || (is_plain && !text.is_ascii)) return made_of(arguments, result);
  return known_as(result, text.text->substr(0, std::max<std::int64_t>(*count.whole(), 0)));
}

}  // namespace galley::translate::texts
