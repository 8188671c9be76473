#pragma once

#include "operations/stream.h"
#include "spi/options.h"
#include "tdl/environment.h"
#include "tdl/term.h"

namespace galley {

struct Procedure {
  std::vector<tdl::Routine::Parameter> parameters;
  tdl::Block body;
  std::optional<std::string> comment;
};

struct DefinedTransform {
  tdl::Routine routine;
  std::vector<tdl::StreamType> from;
  tdl::StreamType into;
  Lists declared;

  /// `lists` are those of the call.
  void apply(tdl::Environment& environment, Stream& stream, std::span<const Argument> arguments,
             const Lists& lists) const;
};

/// What a script has defined, in three name spaces. Each is shared with whatever was bound to it before it was
/// replaced.
struct Definitions {
  Catalog<std::shared_ptr<const Procedure>> procedures;
  Catalog<std::shared_ptr<const tdl::Routine>> functions;
  Catalog<std::shared_ptr<const DefinedTransform>> transforms;
};

std::vector<OptionSpec> specs_of(std::span<const tdl::Routine::Parameter> parameters);

}  // namespace galley
