#pragma once

#include "spi/function.h"

// The kernels behind TDL's operators and conversions. A script cannot name them: the binder picks one by the kinds of
// the operands. Unless it says otherwise, each gives NULL for a NULL operand.
namespace galley::kernels {

// Conversions

/// The same value in a wider kind: Number for a numeric kind, or Any.
const FunctionPtr& widen(Kind from, Kind to);
/// Java's cast from a numeric kind to Integer, Long or Double.
const FunctionPtr& cast(Kind from, Kind to);
/// number(v) of a String or Any: NULL if it is not a number.
const FunctionPtr& number(Kind from);
/// number(v) of Any, failing if it is not a number. NULL fails too, or else stays NULL.
const FunctionPtr& required_number(bool null_fails);
/// The same from (number(v), v) for a String, so that the parsing can be shared.
const FunctionPtr& checked_number();
/// The text of anything but a String.
const FunctionPtr& text(Kind from);
/// truth(v) of a String or Any.
const FunctionPtr& truth(Kind from);

// Arithmetic

enum class Arithmetic { add, subtract, multiply };
/// Of two operands of one numeric kind.
const FunctionPtr& arithmetic(Arithmetic operation, Kind kind);
/// Of Doubles.
const FunctionPtr& divide();
const FunctionPtr& remainder();
const FunctionPtr& power();

enum class Bitwise { both, either, differ, shift_left, shift_right, complement };
/// Of Longs.
const FunctionPtr& bitwise(Bitwise operation);

/// An Integer below an Integer bound.
const FunctionPtr& random_below();
/// A Double in [0, 1).
const FunctionPtr& random_fraction();
/// Any Integer.
const FunctionPtr& random_integer();

/// Whether two Numbers are both Integers.
const FunctionPtr& are_integers();

// Comparison

enum class Order { less, less_or_equal, greater, greater_or_equal };
/// Of two Longs, Doubles or Numbers.
const FunctionPtr& compare(Order order, Kind kind);
/// Of two operands of one kind. For Any it goes by the left operand, and may fail.
const FunctionPtr& equal(Kind kind);
/// (x, low, high), all Doubles.
const FunctionPtr& between();
/// (x, y): whether array(y) holds the same value as x. Never NULL.
const FunctionPtr& member_of();
/// `member_of` for a y that never changes, by a hash table.
FunctionPtr member_of_set(const Value& values);

// Logic and NULL

const FunctionPtr& logical_not();
const FunctionPtr& logical_and();
/// A NULL on the right counts as FALSE.
const FunctionPtr& logical_or();
const FunctionPtr& logical_xor();
const FunctionPtr& is_null(Kind kind);
/// (condition, x): x or NULL.
const FunctionPtr& when(Kind kind);
/// (x, y): x unless it is NULL, else y.
const FunctionPtr& otherwise(Kind kind);

// Text, hashes and partitions

const FunctionPtr& concatenate();
/// Java's hash code, 0 for NULL.
const FunctionPtr& hash_code(Kind kind);
/// The hash of the PlainText record of a String.
const FunctionPtr& plain_text_hash_code();
/// The hash of a record with these names, from the hashes of its values.
FunctionPtr record_hash_code(const std::vector<std::string>& names);
/// (hash, count).
const FunctionPtr& partition_of_hash();
/// Gives `numbers[partition]`, or NULL where that is negative.
FunctionPtr renumber_partitions(std::vector<std::int32_t> numbers);

// For the files that define these.

/// What `make` returns, made once: plans tell kernels apart by their addresses.
template <class Make>
const FunctionPtr& once(Make make) {
  static const FunctionPtr function = make();
  return function;
}

}  // namespace galley::kernels
