#pragma once

#include <string>
#include <vector>

#include "spi/function.h"

// The kernels that build and read boxed records. Unless it says otherwise, each gives NULL for a NULL record.
namespace galley::kernels {

/// A Columnar or Structured with these names, from as many boxed values.
FunctionPtr make_record(Value::Tag tag, std::vector<std::string> names);
/// The PlainText record of a String.
const FunctionPtr& make_plain_text();
/// The Structured record of a String of JSON.
const FunctionPtr& parse_json();
/// The operators RAW and STRUCT.
const FunctionPtr& to_plain_text();
const FunctionPtr& to_structured();
/// A Structured record as compact JSON.
const FunctionPtr& to_json();

/// (record, name): the top-level member of exactly that name.
const FunctionPtr& member();
/// (record, path), for a Structured or a Map. It is NULL for anything else.
const FunctionPtr& at_path();
/// (record, name): the member of exactly that name if there is one, else the value at that path.
const FunctionPtr& member_or_path();
/// (record, name): the attribute, as the record's type reads a name. It fails on anything but a record.
const FunctionPtr& attribute();
const FunctionPtr& attribute_names();
const FunctionPtr& attribute_values();

/// A value that shares no array or record with the original.
const FunctionPtr& deep_copy();
/// What a transform yielded, as a Columnar or Structured record. It fails on a value that has no attributes.
FunctionPtr as_record(Value::Tag tag);

/// A record of type `tag` with the members of another, each name after `prefix`.
FunctionPtr with_prefix(Value::Tag tag, std::string prefix);
/// The members of two records, either of which may be NULL.
const FunctionPtr& merge_records();

}  // namespace galley::kernels
