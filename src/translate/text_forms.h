#pragma once

#include <span>
#include <string>

#include "translate/function.h"

// What the rewrites of texts share. Impala's texts are bytes, and Spark's functions count characters.
namespace galley::translate::texts {

/// Impala has no longer text.
inline constexpr std::int64_t most_bytes = 1 << 30;
/// No longer constant is computed.
inline constexpr std::int64_t most_known_bytes = 1 << 16;

enum class Unit : std::uint8_t { byte, character };

/// Of a function that heeds UTF8_MODE, unless its name says `utf8` or `ascii`.
Unit unit_of(const Call& call);

/// Whether it is a text or an integer that is known, and not NULL.
bool is_known(const Value& value);
bool are_known(std::span<const Value> values);
/// Refuses a call that counts characters, and has such an argument.
void refuse_malformed_characters(const Call& call);
bool may_be_empty(const Value& text);

/// The result of a function that is NULL only if an argument is, and has no other bytes than they have.
Value made_of(std::span<const Value> arguments, Value result);
/// The result, with its known bytes. They take its place, unless it is a plain call.
Value known_as(Value result, std::string_view text);
/// NULL if an argument is, and else the result, which is never NULL then.
Value null_with(std::span<const Value> arguments, Value result);

/// The integer in the 32 bits that Spark's functions take: cut to them, or the nearest that they have.
Value wrapped(Context& context, const Value& number);
Value clamped(const Value& number);
/// The negative of such an integer that is not the least.
Value opposite(const Value& number);

Value length_in(Unit unit, const Value& text);

/// The text as a BINARY, and back.
Value as_bytes(Context& context, const Value& text);
Value from_bytes(const Value& bytes);
/// The text with one character for each byte, and back. This serves where Spark's function takes no BINARY.
Value spread(Context& context, const Value& text);
Value gathered(const Value& characters);

/// The text cut or padded to a number of bytes that is not negative. `side` is `lpad` or `rpad`.
Value padded(Context& context, std::string_view side, const Value& text, const Value& size, const Value& padding);
/// At most so many of the first units.
Value leading(Context& context, Unit unit, const Value& text, const Value& count);

}  // namespace galley::translate::texts
