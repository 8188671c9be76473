#include "translate/conversions.h"
#include "translate/function.h"
#include "translate/operators.h"

// STUB
namespace galley::translate {
Value cast_with_format(Context& context, const Value&, const Type&, std::string_view) {
  context.reject("not written yet");
}
}  // namespace galley::translate
