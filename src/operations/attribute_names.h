#pragma once

#include "operations/stream.h"

// Finds a stream's attributes by their names.
namespace galley {

/// `Stream::typed_attribute` of each name, in a time that does not grow with the square of their number.
std::vector<NamedExpr> typed_attributes(const Stream& stream, const NameList& names, const Span& span = {});

/// The attribute that a bare name means. If none is spelt so, that is the only one with an SQL type that differs in
/// letter case alone, as it would be in SQL.
std::string attribute_meant(const Stream& stream, const std::string& name);

}  // namespace galley
