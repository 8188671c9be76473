#include "operations/typed_calls.h"

#include "functions/sql_casts.h"
#include "operations/coercions.h"
#include "operations/sql_values.h"

namespace galley {
namespace {

ExprPtr as_kind(const ExprPtr& value, Kind kind, const Span& span) {
  if (kind == Kind::boolean) return as_truth(value);
  return kind == Kind::string ? as_text(value) : cast_number(as_required_number(value, false, span), kind);
}

/// What came from that very type goes as it was, since bytes would not come back from their text.
ExprPtr read_as(const FunctionPtr& cast, const ExprPtr& value, const Span& span) {
  const bool is_its_text = value->is_call() && value->arguments.size() == 1 &&
                           value->arguments[0]->type.sql == cast->result.sql &&
                           value->calls(as_tdl_value(value->arguments[0])->function);
  return is_its_text ? value->arguments[0] : call(cast, {as_text(value)}, span);
}

}  // namespace

ExprPtr as_type(const ExprPtr& value, SqlType type, const Span& span) {
  using enum SqlType::Id;
  if (type.is(boolean) || type.is(string) || type.is_numeric()) return as_kind(value, type.kind(), span);
  return read_as(kernels::sql_cast(string, type), value, span);
}

ExprPtr call_typed(const FunctionPtr& function, std::vector<ExprPtr> arguments, const Span& span) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Parameter& parameter = function->parameter(i);
    arguments[i] =
        parameter.reader ? read_as(*parameter.reader, arguments[i], span) : as_kind(arguments[i], parameter.kind, span);
  }
  return as_tdl_value(call(function, std::move(arguments), span));
}

}  // namespace galley
