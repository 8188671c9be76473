#include <utility>

#include "translate/conversions.h"
#include "translate/text_forms.h"

// Casts among STRING, VARCHAR and CHAR. Their lengths are in bytes, also with UTF8_MODE, and a CHAR keeps its padding.
namespace galley::translate {
namespace {

bool has_at_most(const Value& text, std::size_t bytes) {
  if (text.text) return text.text->size() <= bytes;
  return !text.type.is(Kind::string) && std::cmp_less_equal(text.type.precision, bytes);
}

Value unchanged_text(Value text) {
  // Spark pads whatever is compared with a bare column of type CHAR.
  if (text.type.is(Kind::character) && text.expr.form == sql::Expr::Form::name)
    text.expr = spark(Kind::string, "CAST($1 AS STRING)", text).expr;
  return text;
}

Value fitted(Context& context, const Value& text, const Type& type) {
  const Value size = literal(type.precision);
  if (type.is(Kind::character)) return texts::padded(context, "rpad", text, size, literal(" "));
  if (type.is(Kind::string) || has_at_most(text, type.precision)) return unchanged_text(text);
  return texts::leading(context, texts::Unit::byte, text, size);
}

}  // namespace

Value fit_text(Context& context, const Value& text, const Type& type) {
  Value result = fitted(context, text, type);
  result.type = type;
  return result;
}

}  // namespace galley::translate
