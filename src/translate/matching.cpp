#include "translate/conversions.h"
#include "translate/function.h"
#include "translate/operators.h"

// STUB
namespace galley::translate {
Value match(Context&, std::string_view operation, const Value& a, const Value& b) {
  return spark_operation(Kind::boolean, operation, {a, b});
}
}  // namespace galley::translate
