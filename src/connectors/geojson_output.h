#pragma once

#include "spi/sink.h"

namespace galley {

/// Whether the adapter takes both SQL's typed columns and TDL's own values, whose type may differ from row to row.
bool takes_values_as_they_are(const OutputAdapter& adapter);

}  // namespace galley
