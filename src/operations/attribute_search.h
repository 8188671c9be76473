#pragma once

#include <map>

#include "base/console.h"
#include "spi/function.h"

namespace galley {

/// What attributes are sought in. In the first two a name is a path.
enum class Holder {
  json,       ///< The text of a Structured record.
  structure,  ///< A Structured record.
  record,     ///< Any other value with members.
  segments,   ///< Each of a track's array of segments.
  points,     ///< Each of the points in those.
};

/// Of a holder: TRUE. It counts in the console's ledger which of the names it has met, each under its number from
/// `Ledger::seek`. Once it has met them all, it looks at no more rows.
FunctionPtr attribute_search(Holder holder, const std::map<std::string, std::size_t>& names, Console& console);

}  // namespace galley
