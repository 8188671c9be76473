#include "translate/conversions.h"
#include "translate/function.h"
#include "translate/operators.h"

// STUB
namespace galley::translate {
Value cast_time(Context&, const Value& value, const Type& type) {
  return spark_cast(value, type).never_null(!value.may_be_null);
}
}  // namespace galley::translate
