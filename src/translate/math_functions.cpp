#include "translate/conversions.h"
#include "translate/function.h"
#include "translate/operators.h"

// STUB
namespace galley::translate {
std::span<const Function> math_functions() { return {}; }
}  // namespace galley::translate
