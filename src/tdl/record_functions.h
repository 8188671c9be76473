#pragma once

#include <array>
#include <string_view>

// The functions of the current record, which the resolver knows by name.
namespace galley::tdl {

struct RecordFunctionEntry {
  std::string_view name, parameters, doc;
  std::string_view result_type;
  /// For a Point at 48.8584, 2.2945 with the key 7, whose one attribute `name` is `tower`.
  std::string_view example, example_result;
};

/// In the order of `RecordFunction`, but for the last, which is short for a call of GEO_H3.
inline constexpr auto record_functions = std::to_array<RecordFunctionEntry>({
    {"REC_KEY", "", "The record's key.", "Any", "REC_KEY()", "7"},
    {"REC_OBJECT", "", "The record itself, not a copy.", "Any", "POINT_LAT(REC_OBJECT())", "48.8584"},
    {"REC_HASHCODE", "", "The record's hash code.", "Integer", "REC_HASHCODE() = HASHCODE REC_OBJECT()", "true"},
    {"REC_ATTRS", "", "The record's top-level names.", "Any", "REC_ATTRS()", "[name]"},
    {"REC_PIVOT", "", "The record's top-level values, in the order of REC_ATTRS.", "Any", "REC_PIVOT()", "[tower]"},
    {"REC_ATTR", "String", "The record's attribute of that name, or NULL.", "Any", "REC_ATTR('name')", "tower"},
    {"REC_H3", "Integer", "The H3 cell of a level from 0 to 15 that holds the record's centroid.", "String",
     "REC_H3(9)", "891fb46741bffff"},
});

}  // namespace galley::tdl
