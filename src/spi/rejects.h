#pragma once

#include <vector>

#include "spi/source.h"

// Bad records as data. A source that sets them aside gives its `verdicts`, and the session does the rest.
namespace galley {

/// `rejects` and `max_rejects`, after an adapter's own.
std::vector<OptionSpec> with_rejects_options(std::vector<OptionSpec> options);

/// Whether either is given, so that a bad record is no error.
bool sets_records_aside(const Options& options);

/// Places among the fields of verdicts. Of a record that is kept, all but the file are NULL.
struct Verdict {
  enum : std::uint8_t { file, line, raw, reason };
};

std::vector<Field> verdict_fields();

}  // namespace galley
