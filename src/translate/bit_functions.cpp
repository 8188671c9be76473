#include "translate/conversions.h"
#include "translate/math_forms.h"
#include "translate/operators.h"

// Impala works within the argument's own width. Spark, like the processor, has 32 or 64 bits and takes a count modulo
// that, so a narrower integer is masked before and cut after.
namespace galley::translate {
namespace {

Type register_for(const Type& type) { return type.is(Kind::bigint) ? Kind::bigint : Kind::integer; }

/// Held so that Spark shifts it in that many bits.
Value in_register(const Value& number) {
  return register_for(number.held) == register_for(number.type) ? number : exact(number);
}

/// With zeros above its own width.
Value masked(const Value& number) {
  if (number.range.low >= 0) return number;
  return spark(Kind::bigint, "$1 & $2", number, (std::int64_t{1} << number.type.bits()) - 1);
}

Value shifted_left(const Value& number, const Value& count) {
  return spark(register_for(number.type), "shiftleft($1, $2)", in_register(number), count);
}

Value shifted_right(const Value& number, const Value& count) {
  const Value bits = in_register(number);
  const bool is_narrow = number.type.kind < Kind::integer;
  return spark(register_for(number.type), "shiftrightunsigned($1, $2)", is_narrow ? masked(bits) : bits, count);
}

/// From the register back to the result's type.
Value narrowed_bits(const Call& call, Value bits) {
  return cast(call.context, null_with_arguments(call, std::move(bits)), call.result);
}

Value shift(Call& call) {
  const Value& number = call[0];
  const Value& count = call[1];
  const bool is_left = call.name == "shiftleft";
  const Value forward = (is_left ? shifted_left : shifted_right)(number, count);
  if (count.range.low >= 0) return narrowed_bits(call, forward);
  const Value opposite =
      count.whole() ? literal(-*count.whole() % 64) : spark(Kind::integer, "-$1", spark_cast(count, Kind::integer));
  const Value backward = (is_left ? shifted_right : shifted_left)(number, opposite);
  if (count.range.high < 0) return narrowed_bits(call, backward);
  call.context.remark("a negative count shifts the other way");
  return narrowed_bits(call, spark(forward.type, "if($1 < 0, $2, $3)", count, backward, forward));
}

Value rotate(Call& call) {
  const Value& number = call[0];
  const int width = number.type.bits();
  const std::optional<std::int64_t> constant = call[1].whole();
  const Value count =
      constant ? literal(*constant & (width - 1)) : spark(Kind::integer, "pmod($1, $2)", call[1], width);
  const Value rest = constant ? literal(width - *count.whole()) : spark(Kind::integer, "$1 - $2", width, count);
  const bool is_left = call.name == "rotateleft";
  return narrowed_bits(call, spark(register_for(number.type), "$1 | $2", shifted_left(number, is_left ? count : rest),
                                   shifted_right(number, is_left ? rest : count)));
}

Value position_of(const Call& call) { return bounded_argument(call, 1, 0, call[0].type.bits() - 1, "the position"); }

/// One of two results, by the call's last argument.
Value by_bit(const Call& call, Value for_zero, Value for_one) {
  const Value bit = bounded_argument(call, call.size() - 1, 0, 1, "the bit");
  if (bit.whole()) return bit.whole() == 0 ? std::move(for_zero) : std::move(for_one);
  return spark(for_one.type, "CASE $1 WHEN 0 THEN $2 WHEN 1 THEN $3 END", bit, for_zero, for_one);
}

Value count_bits(Call& call) {
  const Value& number = call[0];
  const int width = number.type.bits();
  Value ones = spark(Kind::integer, "bit_count($1)", number.type.is(Kind::bigint) ? exact(number) : masked(number));
  if (call.size() == 2) ones = by_bit(call, spark(Kind::integer, "$1 - $2", width, ones), ones);
  return null_with_arguments(call, std::move(ones)).within(0, width);
}

Value get_bit(Call& call) {
  const Value bit =
      call.context.target.is_3_1()
          ? spark(Kind::tinyint, "CAST(shiftright($1, $2) & 1 AS TINYINT)", in_register(call[0]), position_of(call))
          // Spark's fails for the same positions.
          : spark(Kind::tinyint, "getbit($1, $2)", exact(call[0]), call[1].whole() ? position_of(call) : call[1]);
  return null_with_arguments(call, bit).within(0, 1);
}

Value set_bit(Call& call) {
  const Type type = register_for(call.result);
  const Value mask =
      spark(type, "shiftleft($1, $2)", exact(convert(call.context, literal(1), type)), position_of(call));
  const Value set = spark(type, "$1 | $2", in_register(call[0]), mask);
  return narrowed_bits(call,
                       call.size() == 2 ? set : by_bit(call, spark(type, "$1 & ~$2", in_register(call[0]), mask), set));
}

constexpr Function bit_family[] = {
    {"bitand", "(I, I) -> I", [](Call& call) { return arithmetic(call.context, "&", call[0], call[1]); }, "`a & b`."},
    {"bitor", "(I, I) -> I", [](Call& call) { return arithmetic(call.context, "|", call[0], call[1]); }, "`a | b`."},
    {"bitxor", "(I, I) -> I", [](Call& call) { return arithmetic(call.context, "^", call[0], call[1]); }, "`a ^ b`."},
    {"bitnot", "(I) -> I", [](Call& call) { return complement(call.context, call[0]); }, "`~a`."},
    {"countset", "(I) -> INT; (I, INT) -> INT", count_bits, "`bit_count`, within the argument's width."},
    {"getbit", "(I, INT) -> TINYINT", get_bit, "The same; a shift on Spark 3.1."},
    {"setbit", "(I, INT) -> I; (I, INT, INT) -> I", set_bit, "Bit operators."},
    {"shiftleft shiftright", "(I, INT) -> I", shift,
     "`shiftleft` or `shiftrightunsigned`, within the argument's width."},
    {"rotateleft rotateright", "(I, INT) -> I", rotate, "Two shifts, within the argument's width."},
};

}  // namespace

std::span<const Function> bit_functions() { return bit_family; }

}  // namespace galley::translate
