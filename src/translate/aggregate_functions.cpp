#include "translate/conversions.h"
#include "translate/function.h"
#include "translate/operators.h"

// STUB
namespace galley::translate {
constexpr Function all[] = {{"count", "() -> BIGINT", "count(*)", "", Function::Use::aggregate}};
std::span<const Function> aggregate_functions() { return all; }
}  // namespace galley::translate
