#pragma once

#include <array>
#include <string_view>

// The functions of the current record, which the resolver knows by name.
namespace galley::tdl {

struct RecordFunctionEntry {
  std::string_view name, parameters, doc;
};

/// In the order of `RecordFunction`, but for the last, which is short for a call of GEO_H3.
inline constexpr auto record_functions = std::to_array<RecordFunctionEntry>({
    {"REC_KEY", "", "The record's key."},
    {"REC_OBJECT", "", "The record itself, not a copy."},
    {"REC_HASHCODE", "", "The record's hash code."},
    {"REC_ATTRS", "", "The record's top-level names."},
    {"REC_PIVOT", "", "The record's top-level values, in the order of REC_ATTRS."},
    {"REC_ATTR", "String", "The record's attribute of that name, or NULL."},
    {"REC_H3", "Integer", "The H3 cell of a level from 0 to 15 that holds the record's centroid."},
});

}  // namespace galley::tdl
