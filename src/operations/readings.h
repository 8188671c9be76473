#pragma once

#include "operations/operation.h"

// How operations read the records of a stream.
namespace galley {

/// A mandatory parameter that names an attribute.
OptionSpec attribute_option(std::string name, std::string doc);
/// Its value.
std::string attribute_name(const Operation::Call& call, std::string_view option);

/// An attribute as a Double. NULL, or a text that is no number, is an error that names the attribute.
ExprPtr number_in(const Stream& stream, const std::string& attribute, const Span& span);

/// Each listed attribute, unless `generated` has a value of that name.
std::vector<NamedExpr> listed_values(Stream& stream, const NameList& names, const std::vector<NamedExpr>& generated,
                                     const Operation::Call& call);

struct SpotExprs {
  ExprPtr latitude, longitude, radius;
};

/// Of a stream of geometries. All three are NULL for one that has no position.
SpotExprs centroid_of(Stream& stream, const Span& span);

}  // namespace galley
