#pragma once

#include "base/console.h"
#include "operations/stream.h"

// An absent attribute is NULL, but one that no record has is most likely a slip.
namespace galley {

struct AttributeUse {
  std::string name;
  Span span;
  /// The tag of a segment or of a Point, if it is read of those parts of a track.
  std::optional<Value::Tag> level;
};

/// Warns of those that the stream cannot have. If only its records can tell, it gains a step that looks at them until
/// it has seen each name, and the warning comes when a plan with that step has run.
void check_attributes(Stream& stream, const std::vector<AttributeUse>& uses, Console& console);

/// The same for a list, in which `_` is no name.
void check_listed(Stream& stream, const NameList& names, const Span& span, Console& console,
                  std::optional<Value::Tag> level = std::nullopt);

/// `Stream::attribute`, after that check.
ExprPtr checked_attribute(Stream& stream, const std::string& name, const Span& span, Console& console);

/// `did you mean NAME?` if the stream cannot have the attribute, but has one like it. Otherwise empty.
std::string suggested_attribute(const Stream& stream, const std::string& name);

}  // namespace galley
