#include "spi/sql_function.h"

#include <algorithm>

#include "base/error.h"
#include "spi/sql_coercion.h"

namespace galley {
namespace {

bool fits(const Signature& signature, SqlArguments arguments, auto accepts) {
  const auto* scalar = std::get_if<FunctionPtr>(&signature.function);
  const std::size_t count = signature.parameters.size();
  if (scalar && (*scalar)->variadic ? arguments.size() + 1 < count : arguments.size() != count) return false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!accepts(arguments[i].type, signature.parameters[std::min(i, count - 1)])) return false;
  }
  return true;
}

/// A function that takes both a STRING and a BINARY gets the bytes of a GEOMETRY.
bool converts_but_for_wkt(SqlType from, SqlType to) {
  return converts_implicitly(from, to) && !(from.is(SqlType::Id::geometry) && to.is(SqlType::Id::string));
}

}  // namespace

Resolver one_of(std::vector<Signature> signatures) {
  return [signatures = std::move(signatures)](SqlArguments arguments) -> std::optional<Signature> {
    for (const Signature& signature : signatures) {
      if (fits(signature, arguments, std::equal_to())) return signature;
    }
    for (const Signature& signature : signatures) {
      if (fits(signature, arguments, converts_but_for_wkt)) return signature;
    }
    for (const Signature& signature : signatures) {
      if (fits(signature, arguments, converts_implicitly)) return signature;
    }
    return std::nullopt;
  };
}

FunctionPtr returning(const FunctionPtr& function, SqlType result, Meaning meaning) {
  require(function->result.kind == result.kind(), "a function's cells do not fit its type");
  Function copy = *function;
  copy.result.sql = result;
  copy.meaning = meaning;
  return std::make_shared<const Function>(std::move(copy));
}

}  // namespace galley
