#include "translate/conversions.h"
#include "translate/function.h"
#include "translate/operators.h"

// STUB
namespace galley::translate {
Value cast_number(Context&, const Value& value, const Type& type) {
  return spark_cast(value, type).never_null(!value.may_be_null);
}
Value parse_number(Context&, const Value& value, const Type& type) {
  return spark_cast(value, type).never_null(!value.may_be_null);
}
Value print_number(Context&, const Value& value) { return spark_cast(value, Kind::string); }
}  // namespace galley::translate
