#pragma once

#include "spi/function.h"

// TDL's operators on two texts. Neither can be called by name, and NULL in either operand gives NULL.
namespace galley {

/// `subject LIKE pattern`: whether a regex, or `/regex/flags`, matches all of the subject.
const FunctionPtr& like_operator();

/// `subject DIGEST algorithm`.
const FunctionPtr& digest_operator();

}  // namespace galley
