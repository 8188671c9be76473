// The transforms that give one record for each, with the same key and in the same place.
#include "connectors/text_fields.h"
#include "data/value_text.h"
#include "functions/record_text.h"
#include "functions/records.h"
#include "operations/attribute_checks.h"
#include "operations/coercions.h"
#include "operations/operation.h"
#include "operations/track_levels.h"

namespace galley {
namespace {

using Call = Operation::Call;
using enum RecordType;

OptionSpec delimiter_option() {
  return {.name = "delimiter", .doc = "Its first character separates the fields.", .fallback = Value("\t")};
}

void keep_listed(Stream& stream, const Call& call) {
  const auto& list = call.lists.top(stream.type);
  if (list && stream.type != plain_text) {
    check_listed(stream, *list, call.span, *call.console);
    stream.keep_attributes(*list, call.span);
  }
  if (stream.type != track) return;
  for (const auto& [level, names] :
       {std::pair(Value::Tag::segment, call.lists.segment), std::pair(Value::Tag::point, call.lists.point)}) {
    if (!names) continue;
    check_listed(stream, *names, call.span, *call.console, level);
    keep_level_attributes(stream, level, *names);
  }
}

void text_to_columnar(Stream& stream, const Call& call) {
  op::Unpack unpack{delimited_fields(call.options.text("delimiter")), stream.line()->column, {}, call.span};
  std::vector<NamedExpr> values;
  stream.declared.clear();
  for (std::size_t place = 0; place < call.lists.value->size(); ++place) {
    const std::string& name = (*call.lists.value)[place];
    if (name == "_") continue;
    unpack.fields.push_back({new_column(name, unpack.parser->type), std::to_string(place)});
    values.push_back({name, reference(unpack.fields.back().column)});
    stream.declared.push_back(name);
  }
  stream.apply(std::move(unpack));
  stream.set_attributes(columnar, values);
}

void columnar_to_text(Stream& stream, const Call& call) {
  std::vector<ExprPtr> fields;
  for (const std::string& name : call.lists.value.value_or(stream.declared)) {
    fields.push_back(
        as_word(name == "_key" ? reference(stream.key) : checked_attribute(stream, name, call.span, *call.console)));
  }
  stream.set_line(galley::call(kernels::join_fields(call.options.text("delimiter")), std::move(fields)));
}

void json_to_structured(Stream& stream, const Call& call) {
  stream.set_json(stream.line());
  stream.declared = call.lists.value.value_or(std::vector<std::string>());
}

void structured_to_json(Stream& stream, const Call& call) {
  stream.set_line(galley::call(kernels::to_json(), {stream.whole_record(call.span)}));
}

void structured_to_columnar(Stream& stream, const Call& call) {
  std::vector<NamedExpr> values;
  NameList paths;
  for (const std::string& name : *call.lists.value) {
    const std::string option = "column_" + name;
    if (!call.options.value(option).is_null()) paths.push_back(call.options.text(option));
    values.push_back({name, call.options.value(option).is_null()
                                ? stream.whole_record(call.span)
                                : stream.attribute(call.options.text(option), call.span)});
  }
  check_listed(stream, paths, call.span, *call.console);
  stream.set_attributes(columnar, values);
  stream.declared = *call.lists.value;
}

void columnar_to_structured(Stream& stream, const Call& call) {
  stream.declared = call.lists.value.value_or(stream.declared);
  std::vector<ExprPtr> values;
  check_listed(stream, stream.declared, call.span, *call.console);
  values.reserve(stream.declared.size());
  for (const std::string& name : stream.declared) values.push_back(as_word(stream.attribute(name)));
  stream.set_json(galley::call(kernels::fill_json_template(text_of(call.options.required("template")), stream.declared),
                               std::move(values)));
}

}  // namespace

void add_conversions(Operations& operations) {
  add_all(operations,
          {
              {.name = "passthru",
               .doc = "Keeps just the listed attributes, NULL where absent. A level without a list keeps all.",
               .apply = keep_listed},
              {.name = "textToColumnar",
               .doc = "Splits each line into the listed columns.",
               .use = Operation::Use::alter,
               .takes = {plain_text},
               .needs_list = true,
               .options = {delimiter_option()},
               .apply = text_to_columnar},
              {.name = "columnarToText",
               .doc = "Joins the columns into a line. `_key` stands for the key.",
               .takes = {columnar},
               .options = {delimiter_option()},
               .apply = columnar_to_text},
              {.name = "jsonToStructured",
               .doc = "Reads each line as JSON.",
               .takes = {plain_text},
               .apply = json_to_structured},
              {.name = "structuredToJson",
               .doc = "Writes each record as compact JSON.",
               .takes = {structured},
               .apply = structured_to_json},
              {.name = "structuredToColumnar",
               .doc = "Makes the listed columns of the values at paths.",
               .use = Operation::Use::alter,
               .takes = {structured},
               .needs_list = true,
               .options = {{.name = "column_", .doc = "The path for a column.", .prefix = true}},
               .apply = structured_to_columnar},
              {.name = "columnarToStructured",
               .doc = "Fills a template of JSON with each record's columns.",
               .takes = {columnar},
               .options = {{.name = "template", .doc = "JSON in which $name$ stands for a column.", .mandatory = true}},
               .apply = columnar_to_structured},
          });
}

}  // namespace galley
