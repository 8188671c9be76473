#pragma once

#include "base/error.h"
#include "data/spatial.h"
#include "data/value_text.h"

namespace galley {

/// The attribute that holds a point's time, read as a number.
inline Number time_of(const Value& point, std::string_view attribute) {
  const Value* const found = point.members().find(attribute);
  if (const std::optional<Number> number = found ? number_of(*found) : std::nullopt) return *number;
  const Position position = spot_of(point).position;
  throw Error(Code::data, "{} is not a number, but the attribute {} must be one", shown(found ? *found : Value()),
              attribute)
      .note(formatted("the point is at latitude {}, longitude {}", position.latitude, position.longitude));
}

}  // namespace galley
