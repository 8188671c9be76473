#include "functions/track_parts.h"

#include "data/recipes.h"
#include "data/spatial.h"
#include "data/value_text.h"
#include "functions/operators.h"
#include "spi/scalar.h"

namespace galley::kernels {
namespace {

using Tag = Value::Tag;

/// New segments, with `change(part)` for each part, or without the part if that is NULL.
Value with_changed_parts(const Value& segments, Tag level, bool keeps_empty, const auto& change) {
  const auto changed = [](std::span<const Value> parts, const auto& change_one) {
    std::vector<Value> results;
    results.reserve(parts.size());
    for (const Value& part : parts) {
      if (Value result = change_one(part); !result.is_null()) results.push_back(std::move(result));
    }
    return results;
  };
  if (level == Tag::segment) return Value::array(changed(elements_of(segments), change));
  return Value::array(changed(elements_of(segments), [&](const Value& segment) {
    std::vector<Value> points = changed(parts_of(segment), change);
    if (points.empty() && !keeps_empty) return Value();
    Record attributes;
    attributes.put_all(segment.members());
    return make_segment(std::move(points), std::move(attributes));
  }));
}

/// `value_of(part, name)` is asked in the order of the parts, and for each in that of the names.
Value with_part_attributes(const Value& segments, Tag level, const std::vector<std::string>& names,
                           const auto& value_of) {
  return with_changed_parts(segments, level, true, [&](const Value& part) {
    Record attributes;
    attributes.reserve(names.size());
    for (const std::string& name : names) attributes.put(name, value_of(part, name));
    return with_attributes(part, std::move(attributes));
  });
}

std::string name_for(std::string_view verb, Tag level) {
  return formatted("{}_{}", verb, level == Tag::segment ? "segments" : "points");
}

FunctionPtr keeping_parts(Tag level) {
  const auto made = scalar({.name = name_for("keep", level)}, [level](const Value& segments, const Value& verdicts) {
    auto verdict = elements_of(verdicts).begin();
    return with_changed_parts(segments, level, false,
                              [&](const Value& part) { return galley::truth(*verdict++) ? part : Value(); });
  });
  return with_recipe(made, keeping_parts, level);
}

}  // namespace

const FunctionPtr& has_segments() {
  return once([] {
    return scalar({.name = "has_segments"}, [](const Value& segments) { return !elements_of(segments).empty(); });
  });
}

FunctionPtr keep_part_attributes(Tag level, std::vector<std::string> names) {
  const auto made = scalar({.name = name_for("trim", level)}, [level, names](const Value& segments) {
    return with_part_attributes(segments, level, names, [](const Value& part, std::string_view name) {
      const Value* const found = part.members().find(name);
      return found ? *found : Value();
    });
  });
  return with_recipe(made, keep_part_attributes, level, std::move(names));
}

FunctionPtr set_part_attributes(Tag level, std::vector<std::string> names) {
  const auto made =
      scalar({.name = name_for("set", level)}, [level, names](const Value& segments, const Value& values) {
        auto value = elements_of(values).begin();
        return with_part_attributes(segments, level, names, [&](const Value&, std::string_view) { return *value++; });
      });
  return with_recipe(made, set_part_attributes, level, std::move(names));
}

const FunctionPtr& keep_parts(Tag level) {
  static const FunctionPtr segments = keeping_parts(Tag::segment);
  static const FunctionPtr points = keeping_parts(Tag::point);
  return level == Tag::segment ? segments : points;
}

const FunctionPtr& parts_at(Tag level) {
  static const FunctionPtr segments = scalar({.name = "segments"}, [](const Value& all) { return all; });
  static const FunctionPtr points = scalar({.name = "points"}, [](const Value& all) {
    std::vector<Value> found;
    for (const Value& segment : elements_of(all)) found.append_range(parts_of(segment));
    return Value::array(std::move(found));
  });
  return level == Tag::segment ? segments : points;
}

const FunctionPtr& part_number() {
  return once([] {
    return scalar({.name = "part"}, [](const Value& parts, std::int64_t index) {
      return index < std::ssize(elements_of(parts)) ? parts.items()[index] : Value();
    });
  });
}

const FunctionPtr& room_for_parts() {
  return once([] {
    return scalar({.name = "room"}, [](const Value& parts) {
      std::vector<Value> values;
      values.reserve(elements_of(parts).size());
      return Value::array(std::move(values));
    });
  });
}

const FunctionPtr& gather_values() {
  return once([] {
    return scalar({.name = "gather", .effect = Effect::mutates}, [](const Value& array, std::span<const Value> values) {
      for (const Value& value : values) array.items().push_back(value);
      return true;
    });
  });
}

}  // namespace galley::kernels
