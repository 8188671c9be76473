#include "translate/conversions.h"
#include "translate/function.h"
#include "translate/operators.h"

// STUB
namespace galley::translate {
Value add_interval(Context& context, const Value&, const Value&, std::string_view, bool) {
  context.reject("not written yet");
}
}  // namespace galley::translate
