#include "operations/coercions.h"

#include "functions/operators.h"
#include "functions/records.h"

namespace galley {
namespace {

/// A PlainText record converts as its text does, so it need not be built for that.
ExprPtr unwrapped(const ExprPtr& value) {
  return value->calls(kernels::make_plain_text()) ? value->arguments[0] : value;
}

/// For the conversions that have a kernel for Strings, and one for all else.
ExprPtr as_string_or_any(const ExprPtr& value) {
  const ExprPtr plain = unwrapped(value);
  return plain->type.kind == Kind::string ? plain : widened(plain, Kind::any);
}

ExprPtr as_argument(const ExprPtr& value, Kind kind, const Span& span) {
  if (kind == Kind::any) return widened(value, kind);
  if (kind == Kind::string) return as_word(value);
  if (kind == Kind::boolean) return or_else(as_truth(value), constant(Value(false)));
  return cast_number(as_required_number(value, true, span), kind);
}

}  // namespace

ExprPtr widened(const ExprPtr& value, Kind kind) {
  if (value->type.kind == kind) return value;
  if (value->is_constant()) return constant(value->value, kind);
  const ExprPtr result = call(kernels::widen(value->type.kind, kind), {value});
  return value->type.nullable ? result : never_null(result);
}

ExprPtr as_number(const ExprPtr& value) {
  if (is_numeric(value->type.kind)) return value;
  const ExprPtr source = as_string_or_any(value);
  return call(kernels::number(source->type.kind), {source});
}

ExprPtr as_required_number(const ExprPtr& value, bool null_fails, const Span& span) {
  ExprPtr plain = unwrapped(value);
  const Kind kind = plain->type.kind;
  if (!null_fails || !plain->type.nullable) {
    if (is_numeric(kind)) return plain;
    // Only a column may be named twice: anything else would be evaluated twice.
    if (kind == Kind::string && plain->is_column())
      return call(kernels::checked_number(), {as_number(plain), plain}, span);
  }
  const ExprPtr number =
      call(kernels::required_number(null_fails || !plain->type.nullable), {widened(plain, Kind::any)}, span);
  return is_numeric(kind) && kind != Kind::number ? cast_number(number, kind) : number;
}

ExprPtr cast_number(const ExprPtr& number, Kind kind) {
  if (number->type.kind == kind || kind == Kind::number) return widened(number, kind);
  return call(kernels::cast(number->type.kind, kind), {number});
}

ExprPtr as_text(const ExprPtr& value) {
  ExprPtr plain = unwrapped(value);
  if (plain->type.kind == Kind::string) return plain;
  const ExprPtr text = call(kernels::text(plain->type.kind), {plain});
  return plain->type.nullable ? text : never_null(text);
}

ExprPtr as_word(const ExprPtr& value) { return or_else(as_text(value), constant(Value("null"))); }

ExprPtr as_truth(const ExprPtr& value) {
  if (value->type.kind == Kind::boolean) return value;
  const ExprPtr source = as_string_or_any(value);
  return call(kernels::truth(source->type.kind), {source});
}

ExprPtr or_else(const ExprPtr& value, const ExprPtr& fallback) {
  // Nothing short-circuits, so the fallback may go only if evaluating it could not be noticed.
  if (!value->type.nullable && !fallback->may_fail) return value;
  if (is_null_constant(fallback)) return value;
  if (is_null_constant(value)) return fallback;
  const Kind kind = common_kind(value->type.kind, fallback->type.kind);
  const ExprPtr result = call(kernels::otherwise(kind), {widened(value, kind), widened(fallback, kind)});
  return value->type.nullable && fallback->type.nullable ? result : never_null(result);
}

ExprPtr is_null_value(const ExprPtr& value) { return call(kernels::is_null(value->type.kind), {value}); }

ExprPtr is_not_null_value(const ExprPtr& value) { return call(kernels::logical_not(), {is_null_value(value)}); }

ExprPtr hash_of(const ExprPtr& value) {
  if (const ExprPtr text = unwrapped(value); text != value) return call(kernels::plain_text_hash_code(), {text});
  return call(kernels::hash_code(value->type.kind), {value});
}

ExprPtr call_converting(const FunctionPtr& function, std::vector<ExprPtr> arguments, const Span& span) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Parameter& parameter = function->parameter(i);
    arguments[i] = parameter.reader ? call_converting(*parameter.reader, {arguments[i]}, span)
                                    : as_argument(arguments[i], parameter.kind, span);
  }
  return call(function, std::move(arguments), span);
}

}  // namespace galley
