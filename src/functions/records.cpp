#include "functions/records.h"

#include "data/path.h"
#include "data/recipes.h"
#include "data/value_text.h"
#include "formats/json.h"
#include "functions/library.h"
#include "functions/operators.h"
#include "spi/scalar.h"

namespace galley {
namespace {

using Tag = Value::Tag;

/// A name that is a path on some records. It need not be a valid one until it meets such a record.
class AttributeName : public Prepared {
 public:
  explicit AttributeName(std::string_view text) : text_(text) {}

  const Value* member_of(const Value& record) const { return record.members().find(text_); }

  Value path_in(const Value& record) {
    if (!path_) path_.emplace(text_);
    return path_->follow(record);
  }

 private:
  std::string text_;
  std::optional<Path> path_;
};

const Value& required_record(const Value&&) = delete;
const Value& required_record(const Value& value) {
  if (value.is_record()) return value;
  throw Error(Code::data, "expected a record, but found {}", shown(value))
      .hint(value.tag() == Tag::map ? "STRUCT makes a record of a nested object" : "");
}

const Value& required_structured(const Value&&) = delete;
const Value& required_structured(const Value& value) {
  if (required_record(value).tag() == Tag::structured) return value;
  throw Error(Code::data, "expected a Structured record, but found the {} {}", type_name(value.tag()), shown(value));
}

Value names_of(const Value& record) {
  std::vector<Value> names;
  if (record.has_members()) {
    for (const Record::Member& member : record.members()) names.emplace_back(std::string_view(member.name));
  }
  return Value::array(std::move(names));
}

Value values_of(const Value& record) {
  if (!record.has_members()) return Value::array({record});
  std::vector<Value> values;
  for (const Record::Member& member : record.members()) values.push_back(member.value);
  return Value::array(std::move(values));
}

Value make_columnar(const Value& names_argument, const Value& values_argument) {
  const std::span<const Value> names = elements_of(names_argument);
  const std::span<const Value> values = elements_of(values_argument);
  if (values.size() < names.size()) {
    throw Error(Code::data, "COLUMNAR_MAKE has {} name(s), but only {} value(s)", names.size(), values.size());
  }
  Record members;
  members.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) members.put(text_of(names[i]), values[i]);
  return Value::record(Tag::columnar, std::move(members));
}

Value struct_from_array(const Value& array, bool invert) {
  Record members;
  for (std::int32_t index = 0; const Value& item : elements_of(array)) {
    const Value place(index++);
    members.put(text_of(invert ? item : place), invert ? place : item);
  }
  return Value::record(Tag::structured, std::move(members));
}

void add_struct_functions(Registry& registry) {
  registry.add(
      scalar({.name = "STRUCT_ATTR",
              .doc = "The value at a path in a Structured record, or NULL.",
              .example = {"STRUCT_ATTR(JSON '[10, 20]', '[1]')", "20"},
              .effect = Effect::may_fail},
             [](const Value& record, AttributeName& path) { return path.path_in(required_structured(record)); }));
  registry.add(scalar({.name = "STRUCT_ATTRS",
                       .doc = "The top-level names of a Structured record.",
                       .example = {"STRUCT_ATTRS(STRUCT_FROM_ARRAY(['a'], TRUE))", "[a]"},
                       .effect = Effect::may_fail},
                      [](const Value& record) { return names_of(required_structured(record)); }));
  registry.add(scalar({.name = "STRUCT_PIVOT",
                       .doc = "The top-level values of a Structured record, in the order of STRUCT_ATTRS.",
                       .example = {"STRUCT_PIVOT(STRUCT_FROM_ARRAY(['a'], FALSE))", "[a]"},
                       .effect = Effect::may_fail},
                      [](const Value& record) { return values_of(required_structured(record)); }));
  registry.add(scalar({.name = "STRUCT_FROM_ARRAY",
                       .doc = "A Structured record from indexes to elements or, if inverted, from elements to indexes.",
                       .example = {"STRUCT_ATTR(STRUCT_FROM_ARRAY(['a', 'b'], TRUE), 'b')", "1"}},
                      [](const Value& array, bool invert) { return struct_from_array(array, invert); }));
}

}  // namespace

void add_record_functions(Registry& registry) {
  add_struct_functions(registry);
  registry.add(kernels::attribute());
  registry.add(kernels::attribute_names());
  registry.add(scalar({.name = "COLUMNAR_MAKE",
                       .doc = "A Columnar record from an array of names and an array of values.",
                       .example = {"COLUMNAR_MAKE(['a', 'b'], [1, 2])", "[a: 1, b: 2]"},
                       .effect = Effect::may_fail},
                      [](const Value& names, const Value& values) { return make_columnar(names, values); }));
  registry.add(scalar({.name = "ATTR_PUT",
                       .doc = "Sets a top-level attribute of a record, and gives that record.",
                       .example = {"ATTR_PUT(COLUMNAR_MAKE(['a'], [1]), 'b', 2)", "[a: 1, b: 2]"},
                       .effect = Effect::mutates},
                      [](const Value& record, std::string_view name, const Value& value) -> Value {
                        if (required_record(record).has_members()) {
                          record.members().put(name, value);
                        } else {
                          record.plain_text() = text_of(value);
                        }
                        return record;
                      }));
  registry.add(scalar({.name = "ATTR_REMOVE",
                       .doc = "Removes a top-level attribute from a record, and gives that record.",
                       .example = {"ATTR_REMOVE(COLUMNAR_MAKE(['a', 'b'], [1, 2]), 'a')", "[b: 2]"},
                       .effect = Effect::mutates},
                      [](const Value& record, std::string_view name) -> Value {
                        if (required_record(record).has_members()) {
                          record.members().remove(name);
                        } else {
                          record.plain_text().clear();
                        }
                        return record;
                      }));
}

namespace kernels {

FunctionPtr make_record(Tag tag, std::vector<std::string> names) {
  const auto made = scalar({.name = std::string(type_name(tag))}, [tag, names](std::span<const Value> values) {
    Record members;
    members.reserve(names.size());
    for (std::size_t i = 0; i < names.size(); ++i) members.put(names[i], values[i]);
    return Value::record(tag, std::move(members));
  });
  return with_recipe(made, make_record, tag, std::move(names));
}

const FunctionPtr& make_plain_text() {
  return once([] {
    return scalar({.name = "PlainText"}, [](std::string_view text) { return Value::plain_text(std::string(text)); });
  });
}

const FunctionPtr& parse_json() {
  return once([] {
    return scalar({.name = "parse_json", .effect = Effect::may_fail},
                  [](std::string_view text) { return parse_structured(text); });
  });
}

const FunctionPtr& to_plain_text() {
  return once([] {
    return scalar({.name = "RAW"}, [](const Value& value) -> Value {
      return value.is_null() || value.tag() == Tag::plain_text ? value : Value::plain_text(text_of(value));
    });
  });
}

const FunctionPtr& to_structured() {
  return once([] {
    return scalar({.name = "STRUCT", .effect = Effect::may_fail}, [](const Value& value) -> Value {
      if (value.is_null() || value.tag() == Tag::structured) return value;
      if (value.tag() != Tag::map) return parse_structured(text_of(value));
      Record members;
      members.put_all(value.members());
      return Value::record(Tag::structured, std::move(members));
    });
  });
}

const FunctionPtr& to_json() {
  return once([] {
    const auto write = [json = std::string()](TextArena& arena, const Value& record) mutable {
      json.clear();
      append_json(json, record);
      return arena.copy(json);
    };
    return with_recipe(scalar({.name = "to_json"}, write), to_json);
  });
}

const FunctionPtr& member() {
  return once([] {
    return scalar({.name = "member"}, [](const Value& record, std::string_view name) {
      const Value* const found = record.has_members() ? record.members().find(name) : nullptr;
      return found ? *found : Value();
    });
  });
}

const FunctionPtr& at_path() {
  return once([] {
    return scalar({.name = "at_path", .effect = Effect::may_fail}, [](const Value& record, AttributeName& path) {
      return record.tag() == Tag::structured || record.tag() == Tag::map ? path.path_in(record) : Value();
    });
  });
}

const FunctionPtr& member_or_path() {
  return once([] {
    return scalar({.name = "member_or_path", .effect = Effect::may_fail}, [](const Value& record, AttributeName& name) {
      if (record.is_null()) return Value();
      const Value* const found = name.member_of(record);
      return found ? *found : name.path_in(record);
    });
  });
}

const FunctionPtr& attribute() {
  return once([] {
    return scalar({.name = "ATTR",
                   .doc = "An attribute of a record, or NULL. On a Structured record the name is a path.",
                   .example = {"ATTR(COLUMNAR_MAKE(['a'], [1]), 'a')", "1"},
                   .effect = Effect::may_fail},
                  [](const Value& record, AttributeName& name) -> Value {
                    if (required_record(record).tag() == Tag::plain_text) return record;
                    if (record.tag() == Tag::structured) return name.path_in(record);
                    const Value* const found = name.member_of(record);
                    return found ? *found : Value();
                  });
  });
}

const FunctionPtr& attribute_names() {
  return once([] {
    return scalar({.name = "ATTRS",
                   .doc = "The top-level names of a record.",
                   .example = {"ATTRS(COLUMNAR_MAKE(['a', 'b'], [1, 2]))", "[a, b]"},
                   .effect = Effect::may_fail},
                  [](const Value& record) { return names_of(required_record(record)); });
  });
}

const FunctionPtr& attribute_values() {
  return once([] {
    return scalar({.name = "pivot", .effect = Effect::may_fail},
                  [](const Value& record) { return values_of(required_record(record)); });
  });
}

const FunctionPtr& deep_copy() {
  return once([] { return scalar({.name = "copy"}, [](const Value& value) { return DeepCopier().copy(value); }); });
}

FunctionPtr as_record(Tag tag) {
  const auto made = scalar({.name = "as_record", .effect = Effect::may_fail}, [tag](const Value& record) -> Value {
    if (record.tag() == tag) return record;
    if (tag > Tag::structured) {
      throw Error(Code::data, "a transform INTO {0} yielded {1}, which is no {0}", type_name(tag), shown(record))
          .hint(tag == Tag::point     ? "POINT_MAKE and POI_MAKE make one"
                : tag == Tag::polygon ? "POLY_FROM_JSON makes one"
                                      : "");
    }
    if (!record.is_record() || !record.has_members()) {
      throw Error(Code::data, "a transform INTO {} yielded {}, which has no attributes", type_name(tag), shown(record));
    }
    Record members;
    members.put_all(record.members());
    return Value::record(tag, std::move(members));
  });
  return with_recipe(made, as_record, tag);
}

FunctionPtr with_prefix(Tag tag, std::string prefix) {
  const auto made = scalar({.name = "with_prefix"}, [tag, prefix](const Value& record) {
    Record members;
    if (!record.is_null()) {
      for (const auto& [name, value] : record.members()) members.put(prefix + name, value);
    }
    return Value::record(tag, std::move(members));
  });
  return with_recipe(made, with_prefix, tag, std::move(prefix));
}

const FunctionPtr& merge_records() {
  return once([] {
    return scalar({.name = "merge"}, [](const Value& first, const Value& second) -> Value {
      if (first.is_null() || second.is_null()) return first.is_null() ? second : first;
      Record members;
      members.put_all(first.members());
      members.put_all(second.members());
      return Value::record(first.is_spatial() ? Tag::columnar : first.tag(), std::move(members));
    });
  });
}

}  // namespace kernels
}  // namespace galley
