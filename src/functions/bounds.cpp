#include "functions/bounds.h"

namespace galley {

FunctionPtr with_bounds(const FunctionPtr& function, ResultBounds bounds) {
  Function copy = *function;
  copy.bounds = std::move(bounds);
  return std::make_shared<const Function>(std::move(copy));
}

Signature with_bounds(Signature signature, ResultBounds bounds) {
  signature.function = with_bounds(std::get<FunctionPtr>(signature.function), std::move(bounds));
  return signature;
}

Resolver with_bounds(Resolver resolver, ResultBounds bounds) {
  return [resolver = std::move(resolver), bounds = std::move(bounds)](SqlArguments arguments) {
    return resolver(arguments).transform([&](Signature found) { return with_bounds(std::move(found), bounds); });
  };
}

}  // namespace galley
