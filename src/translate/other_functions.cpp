#include "translate/conversions.h"
#include "translate/function.h"
#include "translate/operators.h"

// STUB
namespace galley::translate {
constexpr Function all[] = {{"typeof", "(ANY) -> STRING",
                             [](Call& call) {
                               call.context.need(call[0].type, "typeof()");
                               return literal(
                                   name_of(call[0].type.is(Kind::null) ? Type(Kind::boolean) : call[0].type));
                             },
                             "A constant.", Function::Use::scalar}};
std::span<const Function> other_functions() { return all; }
}  // namespace galley::translate
