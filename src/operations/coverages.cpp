// From Polygons to the H3 cells that cover them.
#include <algorithm>

#include "data/recipes.h"
#include "functions/h3_fill.h"
#include "functions/operators.h"
#include "operations/coercions.h"
#include "operations/operation.h"
#include "operations/readings.h"
#include "spi/row_maker.h"
#include "spi/scalar.h"

namespace galley {
namespace {

using Call = Operation::Call;

constexpr double usual_cells = 50;

const FunctionPtr& text_of_cell() {
  return kernels::once([] {
    return scalar({.name = "cell_text"},
                  [](std::int64_t cell, TextArena& arena) { return cell_text(static_cast<H3Cell>(cell), arena); });
  });
}

const FunctionPtr& level_of_cell() {
  return kernels::once([] {
    return scalar({.name = "cell_level"}, [](std::int64_t cell) { return level_of(static_cast<H3Cell>(cell)); });
  });
}

std::function<void(H3Cell)> adding_cells(const AddRow& add) {
  return [&add](H3Cell cell) { add(std::array{Value(static_cast<std::int64_t>(cell))}); };
}

std::int32_t level_in(const Call& call, const char* option) {
  const std::int32_t level = call.options.integer(option);
  if (level >= 0 && level <= finest_h3_level) return level;
  throw Error(Code::script, "{} must be an H3 level from 0 to {}, but is {}", option, finest_h3_level, level)
      .at(call.span);
}

void make_columns(Stream& stream, const Call& call, const std::vector<NamedExpr>& generated) {
  stream.declared = call.lists.value.value_or(stream.declared);
  stream.set_attributes(RecordType::columnar, listed_values(stream, stream.declared, generated, call));
}

TableFunctionPtr uniform_cells(std::int32_t level) {
  const auto cover = [level](std::span<const Value> arguments, const AddRow& add) {
    cover_uniformly(arguments[0].as_string(), level, adding_cells(add));
  };
  return with_recipe(row_maker("uniform_coverage", {{"cell", {Kind::int64, false}}}, cover, usual_cells), uniform_cells,
                     level);
}

void uniform_coverage(Stream& stream, const Call& call) {
  const std::vector<Column> cell =
      stream.generate(uniform_cells(level_in(call, "hash_level")), {stream.shape()}, call.span);
  make_columns(stream, call, {{"_hash", galley::call(text_of_cell(), {reference(cell[0])})}});
}

FunctionPtr attribute_test(const std::string& name) {
  const auto has = [name](const Value& record) {
    return record.has_members() && record.members().find(name) != nullptr;
  };
  return with_recipe(scalar({.name = "has_" + name}, has), attribute_test, name);
}

/// Whether a record has the attribute, be it NULL.
ExprPtr has_attribute(const Stream& stream, const std::string& name) {
  if (stream.attributes) {
    const bool may_have = std::ranges::contains(*stream.attributes, name, &Stream::Attribute::name);
    if (!may_have || !stream.record) return constant(Value(may_have));
  }
  return call(attribute_test(name), {stream.attribute_record()});
}

/// Of (shape, whether to pass it over).
TableFunctionPtr compact_cells(std::int32_t coarsest, std::int32_t finest) {
  const auto cover = [coarsest, finest](std::span<const Value> arguments, const AddRow& add) {
    if (arguments[1].as_bool()) return add(std::array{Value()});
    cover_compactly(arguments[0].as_string(), coarsest, finest, adding_cells(add));
  };
  return with_recipe(row_maker("compact_coverage", {{"cell", {Kind::int64, true}}}, cover, usual_cells), compact_cells,
                     coarsest, finest);
}

void compact_coverage(Stream& stream, const Call& call) {
  if (call.options.integer("hash_level_from") > call.options.integer("hash_level_to"))
    return make_columns(stream, call, {});
  const std::int32_t coarsest = level_in(call, "hash_level_from");
  const std::int32_t finest = level_in(call, "hash_level_to");
  const ExprPtr cell = reference(
      stream.generate(compact_cells(coarsest, finest), {stream.shape(), has_attribute(stream, "_hash")}, call.span)[0]);
  // A polygon that is passed over has no cell, and keeps its own values.
  const auto generated = [&](const std::string& name, const FunctionPtr& of_cell) {
    return NamedExpr{name, or_else(galley::call(of_cell, {cell}), stream.attribute(name, call.span))};
  };
  make_columns(stream, call, {generated("_hash", text_of_cell()), generated("_level", level_of_cell())});
}

OptionSpec level_option(std::string name, std::string doc, std::int32_t fallback) {
  return {
      .name = std::move(name), .takes = OptionSpec::Takes::integer, .doc = std::move(doc), .fallback = Value(fallback)};
}

}  // namespace

void add_coverages(Operations& operations) {
  add_all(operations,
          {{.name = "h3UniformCoverage",
            .doc = "Makes a row for each H3 cell whose centre is inside the Polygon. The VALUE list may name `_hash`, "
                   "the cell.",
            .takes = {RecordType::polygon},
            .options = {level_option("hash_level", "The level of the cells, from 0 to 15.", 9)},
            .apply = uniform_coverage},
           {.name = "h3CompactCoverage",
            .doc = "Makes a row for each cell of a cover that has coarse H3 cells inside the Polygon and fine ones at "
                   "its edges, which it overlaps by one cell. The VALUE list may name `_hash` and `_level`. A Polygon "
                   "that has a `_hash` already gives one row of its own attributes.",
            .takes = {RecordType::polygon},
            .options = {level_option("hash_level_from", "The coarsest level.", 1),
                        level_option("hash_level_to", "The finest level, at most 15.", 9)},
            .apply = compact_coverage}});
}

}  // namespace galley
