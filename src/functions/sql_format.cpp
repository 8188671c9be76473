#include <ranges>

#include "base/unicode.h"
#include "formats/sql_text.h"
#include "functions/sql_library.h"
#include "functions/sql_signatures.h"
#include "functions/string_format.h"

namespace galley {
namespace {

using enum SqlType::Id;

/// The value as Java's `Formatter` wants it for this conversion.
Value converted(const FormatSpecifier& specifier, const Value& value, SqlType type) {
  const auto expect = [&](bool fits, std::string_view wanted) {
    if (fits) return;
    throw Error(Code::data, "{} in a format takes {}, not the {} {}", specifier.text, wanted, type.name(),
                sql_literal(value, type));
  };
  if (value.is_null()) return {};
  switch (specifier.conversion) {
    case 's':
      return Value(sql_text(value, type));
    case 'c':
      expect(type.is_integral() && !type.is(bigint) && value.as_int() >= 0 && value.as_int() <= 0x10FFFF,
             "a code point");
      return value;
    case 'd':
    case 'o':
    case 'x':
      expect(type.is_integral(), "an integer");
      if (specifier.conversion == 'd' || type.is(integer) || type.is(bigint)) return value;
      return Value(value.as_int() & (type.is(tinyint) ? 0xFF : 0xFFFF));
    case 'a':
    case 'e':
    case 'f':
    case 'g':
      expect(type.is_floating(), "a FLOAT or a DOUBLE");
      return value;
    case 't':
      throw Error(Code::data, "{} in a format is not supported", specifier.text).hint("date_format writes dates");
    default:
      return value;
  }
}

class Formatter {
 public:
  explicit Formatter(std::vector<SqlType> types) : types_(std::move(types)) {}

  Value operator()(std::span<const Value> values, TextArena& arena) {
    if (values[0].is_null()) return {};
    if (values[0].as_string() != source_) {
      format_ = StringFormat(values[0].as_string());
      source_ = values[0].as_string();
    }
    text_.clear();
    format_.append(text_, values.size() - 1, [&](const FormatSpecifier& specifier) {
      const std::size_t index = specifier.argument.value_or(0) + 1;
      return converted(specifier, values[index], types_[index]);
    });
    // A precision counts UTF-16 units, so it can cut a character in two.
    return Value::borrowing(arena.copy(well_formed(text_)));
  }

 private:
  std::vector<SqlType> types_;
  std::string source_;
  StringFormat format_{""};
  std::string text_;
};

std::optional<Signature> resolve_format_string(SqlArguments arguments) {
  if (arguments.empty() || arguments[0].type.is_nested()) return std::nullopt;
  auto types = types_of(arguments);
  types[0] = string;
  return boxed_signature(types, string, Formatter(types), Effect::may_fail);
}

}  // namespace

void add_sql_format(Registry& registry) {
  registry.add({{"format_string", "printf"},
                "format_string(format, value, ...): the values written into a format of Java's Formatter.",
                {"format_string('%s-%03d', 'deck', 7)", "deck-007"},
                resolve_format_string});
}

}  // namespace galley
