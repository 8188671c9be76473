#include <ranges>

#include "functions/java_string.h"
#include "functions/sql_characters.h"
#include "functions/sql_library.h"
#include "functions/sql_signatures.h"
#include "spi/sql_coercion.h"

// Texts that are put together from pieces.
namespace galley {
namespace {

using enum SqlType::Id;
using Text = std::string_view;

/// Room in the arena for a text whose size may be past the limit.
char* begin_text(TextArena& arena, std::size_t size) {
  check_text_size(size);
  return arena.begin(size);
}

Text joined(std::span<const Text> pieces, TextArena& arena, Text separator = {}) {
  if (pieces.empty()) return {};
  std::size_t size = separator.size() * (pieces.size() - 1);
  for (const Text piece : pieces) size += piece.size();
  char* out = copy_text(begin_text(arena, size), pieces[0]);
  for (const Text piece : pieces.subspan(1)) out = copy_text(copy_text(out, separator), piece);
  return arena.finish(out);
}

bool has_nested(SqlArguments arguments) {
  return std::ranges::any_of(arguments, &SqlType::is_nested, &SqlArgument::type);
}

/// BINARY if all are, else STRING.
SqlType text_type(SqlArguments arguments) {
  const auto is_binary = [](const SqlArgument& argument) {
    return argument.type.is(binary) || argument.type.is(geometry);
  };
  return !arguments.empty() && std::ranges::all_of(arguments, is_binary) ? binary : string;
}

Value joined_arrays(std::span<const Value> arrays) {
  std::size_t size = 0;
  for (const Value& part : arrays) {
    if (part.is_null()) return {};
    size += part.items().size();
  }
  if (size > max_array_length) throw Error(Code::limit, "an array is longer than {} elements", max_array_length);
  std::vector<Value> items;
  items.reserve(size);
  for (const Value& part : arrays) items.insert(items.end(), part.items().begin(), part.items().end());
  return Value::array(std::move(items));
}

std::optional<Signature> resolve_concat(SqlArguments arguments) {
  if (!has_nested(arguments)) {
    const SqlType type = text_type(arguments);
    return signature({type}, type,
                     [](TextArena& arena, std::span<const Text> pieces) { return joined(pieces, arena); });
  }
  const auto type = common_type(types_of(arguments));
  if (!type || !type->is(array)) return std::nullopt;
  return signature({*type}, *type, [](std::span<const Value> arrays) { return joined_arrays(arrays); });
}

std::optional<Signature> resolve_concat_ws(SqlArguments arguments) {
  if (arguments.empty()) return std::nullopt;
  std::vector<SqlType> parameters;
  for (const SqlArgument& argument : arguments) {
    const bool is_list = !parameters.empty() && argument.type.is(array);
    if ((is_list ? argument.type.element() : argument.type).is_nested()) return std::nullopt;
    parameters.push_back(is_list ? SqlType::array(string) : string);
  }
  return boxed_signature(std::move(parameters), string,
                         [pieces = std::vector<Text>()](std::span<const Value> values, TextArena& arena) mutable {
                           if (values[0].is_null()) return Value();
                           pieces.clear();
                           for (const Value& value : values.subspan(1)) {
                             for (const Value& piece : elements_of(value)) {
                               if (!piece.is_null()) pieces.push_back(piece.as_string());
                             }
                           }
                           return Value::borrowing(joined(pieces, arena, values[0].as_string()));
                         });
}

std::optional<Signature> resolve_elt(SqlArguments arguments) {
  if (arguments.size() < 2 || has_nested(arguments) || !converts_implicitly(arguments[0].type, integer)) {
    return std::nullopt;
  }
  const SqlType type = text_type(arguments.subspan(1));
  std::vector<SqlType> parameters(arguments.size(), type);
  parameters[0] = integer;
  const auto code = [](std::span<const Value> values, TextArena&) {
    if (values[0].is_null()) return Value();
    const std::int32_t index = values[0].as_int();
    if (index < 1 || std::cmp_greater_equal(index, values.size())) {
      throw Error(Code::data, "elt has no choice {}: they go from 1 to {}", index, values.size() - 1);
    }
    return values[index].borrowed();
  };
  return boxed_signature(std::move(parameters), type, code, Effect::may_fail);
}

char* repeat_into(char* out, Text text, std::size_t times) {
  if (text.size() == 1) return std::fill_n(out, times, text[0]);
  for (std::size_t i = 0; i < times && !text.empty(); ++i) out = copy_text(out, text);
  return out;
}

Text repeated(Text text, std::int32_t count, TextArena& arena) {
  const std::size_t times = std::max(count, 0);
  return arena.finish(repeat_into(begin_text(arena, text.size() * times), text, times));
}

enum class Side { left, right };

template <class Units>
Signature pad(SqlType type, Side side) {
  const auto code = [side](Text text, std::int32_t length, Text filler, TextArena& arena) {
    const std::int64_t missing = length - static_cast<std::int64_t>(Units::count(text));
    const std::size_t period = Units::count(filler);
    if (missing <= 0 || period == 0) return sql_substring<Units>(text, 1, length);
    const std::size_t times = missing / period;
    const Text rest = filler.substr(0, Units::bytes(filler, missing % period));
    char* out = begin_text(arena, text.size() + filler.size() * times + rest.size());
    if (side == Side::right) out = copy_text(out, text);
    out = copy_text(repeat_into(out, filler, times), rest);
    return arena.finish(side == Side::left ? copy_text(out, text) : out);
  };
  return signature({type, integer, type}, type, code, Effect::may_fail);
}

Resolver pad(Side side) {
  std::vector<Signature> signatures = with_defaults({pad<Characters>(string, side)}, {Value(" ")});
  std::ranges::move(with_defaults({pad<Bytes>(binary, side)}, {Value(Text("\0", 1))}), std::back_inserter(signatures));
  const auto stays_within_limit = [](SqlArguments arguments) {
    const auto length = constant_integer(arguments[1]);
    return length && std::cmp_less_equal(*length, max_text_bytes / 4);
  };
  return never_failing_if(stays_within_limit, one_of(std::move(signatures)));
}

template <class Units>
Signature overlay(SqlType type) {
  return signature({type, type, integer, integer}, type,
                   [](Text text, Text part, std::int32_t position, std::int32_t length, TextArena& arena) {
                     const std::int64_t from = position;
                     const std::int64_t covered = length < 0 ? static_cast<std::int64_t>(Units::count(part)) : length;
                     const Text after =
                         sql_substring<Units>(text, from + covered, std::numeric_limits<std::int32_t>::max());
                     return joined(std::array{sql_substring<Units>(text, 1, from - 1), part, after}, arena);
                   });
}

std::optional<Signature> resolve_reverse(SqlArguments arguments) {
  if (arguments.size() != 1) return std::nullopt;
  const SqlType type = arguments[0].type;
  if (type.is(array)) {
    return signature({type}, type, [](const Value& list) {
      return list.is_null() ? list : Value::array({list.items().rbegin(), list.items().rend()});
    });
  }
  if (type.is_nested()) return std::nullopt;
  return signature({string}, string, [](Text text, TextArena& arena) {
    char* const end = arena.begin(text.size()) + text.size();
    char* out = end;
    for_each_character(text, [&](Text character) { copy_text(out -= character.size(), character); });
    return arena.finish(end);
  });
}

}  // namespace

void add_sql_string_building(Registry& registry) {
  registry.add({{"concat", "||"},
                "concat(a, b, ...) or a || b: texts, BINARYs or arrays one after the other. NULL if any is.",
                {"concat('gal', 'ley')", "galley"},
                resolve_concat});
  registry.add(
      {{"concat_ws"},
       "concat_ws(separator, text or array, ...): the texts that are not NULL, with the separator between them.",
       {"concat_ws('-', 'a', NULL, array('b', 'c'))", "a-b-c"},
       resolve_concat_ws});
  registry.add({{"elt"},
                "elt(n, text, ...): the nth of the texts, from 1.",
                {"elt(2, 'port', 'starboard')", "starboard"},
                resolve_elt});
  registry.add({{"repeat"},
                "repeat(text, n): the text n times.",
                {"repeat('ab', 3)", "ababab"},
                one_of({signature(
                    {string, integer}, string,
                    [](Text text, std::int32_t count, TextArena& arena) { return repeated(text, count, arena); },
                    Effect::may_fail)})});
  registry.add({{"space"},
                "space(n): n spaces.",
                {"concat('a', space(2), 'b')", "a  b"},
                one_of({signature(
                    {integer}, string, [](std::int32_t count, TextArena& arena) { return repeated(" ", count, arena); },
                    Effect::may_fail)})});
  registry.add({{"lpad"},
                "lpad(text, length[, filler]): cut to the length, or filled up to it in front, by default with spaces.",
                {"lpad('7', 3, '0')", "007"},
                pad(Side::left)});
  registry.add({{"rpad"},
                "rpad(text, length[, filler]): cut to the length, or filled up to it behind, by default with spaces.",
                {"rpad('7', 3, '0')", "700"},
                pad(Side::right)});
  registry.add({{"overlay"},
                "overlay(text PLACING part FROM position [FOR length]): the part in place of so many characters, by "
                "default as many as it has.",
                {"overlay('galley' PLACING 'u' FROM 2)", "gulley"},
                one_of(with_defaults({overlay<Characters>(string), overlay<Bytes>(binary)}, {Value(-1)}))});
  registry.add({{"reverse"},
                "reverse(text or array): the characters or elements from last to first.",
                {"reverse('keel')", "leek"},
                resolve_reverse});
  registry.add({{"chr", "char"},
                "chr(n): the character whose code point is n modulo 256, or none if n is negative.",
                {"chr(65)", "A"},
                one_of({signature({bigint}, string, [](std::int64_t code) {
                  std::string text;
                  if (code >= 0) append_code_point(text, code % 256);
                  return text;
                })})});
}

}  // namespace galley
