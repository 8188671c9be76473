#pragma once

#include <functional>
#include <span>

#include "connectors/text_scan.h"

// A part of the records of text files, for settling types and for estimates. It depends on nothing but the files.
namespace galley {

struct TextSampling {
  /// Whether a parser that spans lines can be trusted to find a fault if it starts inside a record.
  bool notices_wrong_starts = true;
  /// If not empty, says for each file whether it must be in the sample.
  std::vector<bool> needed_files;
};

/// Gives `take` the converted records of all of a small input. Of a large one it gives those at the start of some
/// files, and at places spread over plain ones. Returns an estimate of the records in all.
double sample_text(std::span<const TextRanges> files, const StartReading& start, const TextSampling& sampling,
                   const std::function<void(const Batch&)>& take);

/// What gathers the converted records of a part of an input.
struct SamplePiece {
  std::function<void(const Batch&)> take;
  /// The pieces are finished one at a time, in the order of the input.
  std::function<void()> finish;
};

/// Reads every record, on all cores, and returns their number. Any thread may `begin` a piece.
double sample_all_text(const std::vector<TextRanges>& files, const StartReading& start, Console& console,
                       const std::function<SamplePiece()>& begin);

/// From the sampled values of a field, of which the input has `rows`.
FieldStatistics statistics_of_sample(const Vector& values, SqlType type, double rows);

}  // namespace galley
