#include "translate/conversions.h"
#include "translate/function.h"
#include "translate/operators.h"

// STUB
namespace galley::translate {
Value arithmetic(Context&, std::string_view operation, const Value& a, const Value& b) {
  return spark_operation(*common_type(a.type, b.type), operation, {a, b});
}
Value negated(Context&, const Value& a) { return spark(a.type, "-$1", a); }
Value complement(Context& context, const Value&) { context.reject("not written yet"); }
}  // namespace galley::translate
