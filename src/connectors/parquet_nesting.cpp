#include "connectors/parquet_nesting.h"

#include <parquet/exception.h>
#include <parquet/schema.h>

#include "base/error.h"
#include "base/unicode.h"
#include "data/value_text.h"

namespace galley {
namespace {

using parquet::schema::GroupNode;
using parquet::schema::Node;
using ShapeForm = ParquetShape::Form;

/// The only field of a group, if it has just one.
const Node* only_field(const Node& node) {
  if (!node.is_group()) return nullptr;
  const auto& group = static_cast<const GroupNode&>(node);
  return group.field_count() == 1 ? group.field(0).get() : nullptr;
}

bool is_list(const Node& node) {
  const Node* const items = only_field(node);
  return items && items->is_repeated() && node.logical_type()->is_list();
}

bool is_map(const Node& node) {
  const Node* const entries = only_field(node);
  return entries && entries->is_repeated() && entries->is_group() && node.logical_type()->is_map() &&
         static_cast<const GroupNode*>(entries)->field_count() <= 2;
}

/// Whether this is the middle of a list's three levels. In the older layouts it is the item itself.
bool wraps_list_item(const Node& node) {
  const Node* const item = only_field(node);
  return item && !item->is_repeated() && is_list(*node.parent()) && node.name() != "array" &&
         node.name() != node.parent()->name() + "_tuple";
}

ParquetShape shape_within(const ParquetShape& outer, const Node& node, bool unwraps_items) {
  ParquetShape shape{
      .node = &node,
      .name = from_utf8_lossy(node.name()),
      .repeated = node.is_repeated(),
      .depth = deeper(outer.depth),
      .definition = outer.definition + !node.is_required(),
      .repetition = outer.repetition + node.is_repeated(),
      .first_leaf = outer.end_leaf,
      .end_leaf = outer.end_leaf + node.is_primitive(),
  };
  if (node.is_primitive()) return shape;
  const bool unwrapped = is_list(node) || (unwraps_items && wraps_list_item(node));
  shape.form = unwrapped ? ShapeForm::wrapper : is_map(node) ? ShapeForm::map : ShapeForm::object;
  const auto& fields = static_cast<const GroupNode&>(node);
  if (fields.field_count() == 0) throw parquet::ParquetException("the group ", shown(shape.name), " is empty");
  for (int i = 0; i < fields.field_count(); ++i) {
    shape.fields.push_back(shape_within(shape, *fields.field(i), unwraps_items));
    shape.end_leaf = shape.fields.back().end_leaf;
  }
  return shape;
}

}  // namespace

void ParquetLeaf::pass(bool with_value) {
  if ((definition() == defined_) != with_value)
    throw parquet::ParquetException("the columns of a nested value disagree");
  ++entry_;
}

void ParquetLeaf::require_entry() {
  if (entry_ == entries_ && !refill()) throw parquet::ParquetException("a column has too few values");
}

ParquetShape shape_of(const Node& field, bool unwraps_items) { return shape_within({}, field, unwraps_items); }

ParquetAssembler::ParquetAssembler(ParquetShape root, Groups groups, const OpenLeaf& open_leaf)
    : root_(std::move(root)), groups_(groups) {
  open_leaves(root_, open_leaf);
}

void ParquetAssembler::open_leaves(const ParquetShape& shape, const OpenLeaf& open_leaf) {
  if (shape.form == ShapeForm::scalar) leaves_.push_back(open_leaf(shape));
  for (const ParquetShape& field : shape.fields) open_leaves(field, open_leaf);
}

/// Calls `action` for each time that the field occurs: never if it is NULL or an empty list.
void ParquetAssembler::for_each_occurrence(const ParquetShape& shape, auto action) {
  ParquetLeaf& first = *leaves_[shape.first_leaf];
  if (first.definition() < shape.definition) {
    for (std::size_t leaf = shape.first_leaf; leaf < shape.end_leaf; ++leaf) leaves_[leaf]->pass(false);
    return;
  }
  std::size_t count = 0;
  do {
    if (++count > max_array_length) throw Error(Code::limit, "a list has more than {} elements", max_array_length);
    action();
  } while (shape.repeated && first.repeats_at(shape.repetition));
}

Value ParquetAssembler::next_field(const ParquetShape& shape) {
  Value value = shape.repeated ? Value::array({}) : Value();
  for_each_occurrence(shape, [&] { (shape.repeated ? value.items().emplace_back() : value) = next_value(shape); });
  return value;
}

Value ParquetAssembler::next_value(const ParquetShape& shape) {
  if (shape.form == ShapeForm::scalar) return leaves_[shape.first_leaf]->take();
  if (shape.form == ShapeForm::wrapper) return next_field(shape.fields[0]);
  Record members;
  std::vector<Value> items;
  if (shape.form == ShapeForm::object) {
    for (const ParquetShape& field : shape.fields) {
      if (groups_ == Groups::records) {
        members.put(field.name, next_field(field));
      } else {
        items.push_back(next_field(field));
      }
    }
  } else {
    const ParquetShape& entry = shape.fields[0];
    for_each_occurrence(entry, [&] {
      Value key = next_field(entry.fields[0]);
      Value value = entry.fields.size() > 1 ? next_field(entry.fields[1]) : Value();
      if (groups_ == Groups::records) return members.put(text_of(key), std::move(value));
      if (key.is_null()) throw Error(Code::data, "the Parquet map {} has a NULL key", shown(shape.name));
      items.push_back(std::move(key));
      items.push_back(std::move(value));
    });
  }
  return groups_ == Groups::records ? Value::record(Value::Tag::map, std::move(members))
                                    : Value::array(std::move(items));
}

}  // namespace galley
