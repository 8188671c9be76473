#pragma once

#include "tdl/binder.h"

// The three ways in which procedural code is run, each as one compiled body.
namespace galley::tdl {

/// A call at script level. What it assigns to the script's variables stays.
Value call_function(Environment& environment, const Term& call, const std::vector<Value>& arguments);

/// What one step works out on the segments and on the points of each track, after its work on the track itself. Values
/// become all the attributes of their level.
struct PerPart {
  PerRecord segments, points;

  bool is_empty() const {
    return !segments.condition && !points.condition && segments.values.empty() && points.values.empty();
  }
};

/// `compute`, for expressions that have effects or are about the parts of a track: a record at a time, and within one
/// from left to right.
std::vector<NamedExpr> compute_row_by_row(Environment& environment, Stream& stream, const PerRecord& work,
                                          const Span& span, const PerPart& parts = {});

/// Makes the stream what a transform yields for it. `variables` are the arguments, and the automatic ones but
/// `$PARTITION`.
void apply_transform(Environment& environment, Stream& stream, const Routine& written, RecordType into,
                     const std::vector<std::pair<std::string, Value>>& variables);

}  // namespace galley::tdl
