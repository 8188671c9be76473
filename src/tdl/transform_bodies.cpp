// The body of a transform, and what its YIELDs make of the stream.
#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "functions/records.h"
#include "operations/coercions.h"
#include "plan/body_analysis.h"
#include "tdl/bodies.h"
#include "tdl/body_compiler.h"
#include "tdl/body_edits.h"
#include "tdl/body_outputs.h"

namespace galley::tdl {
namespace {

/// Writes the YIELDs of a transform: straight into a column for each attribute, if all of them give the same
/// attributes.
class Yielder {
 public:
  Yielder(BodyCompiler& compiler, RecordType into, Span span)
      : compiler_(compiler),
        inference_(compiler.inference()),
        into_(into),
        span_(std::move(span)),
        outputs_(inference_) {}

  void yield(const Operand& key, const Operand& record) {
    std::vector values{key};
    if (record.is_null() && into_ != RecordType::plain_text) return fail_if_null(record);
    if (!is_boxed_ && !add_attributes(record, values)) {
      is_boxed_ = true;
      outputs_.reset();
    }
    if (is_boxed_) {
      ExprPtr whole = widened(inference_.built(record).expr, Kind::any);
      // The text of an array is taken now, but a record may still be changed.
      if (into_ == RecordType::plain_text)
        whole = call(kernels::to_plain_text(), {widened(or_else(whole, constant(Value("null"))), Kind::any)});
      values = {key, inference_.of(whole)};
    }
    outputs_.yield(values);
  }

  void finish(Stream& stream, Body body) const {
    const bool is_text = into_ == RecordType::plain_text;
    // A body that never yields has given its geometry no types.
    const bool is_boxed = is_boxed_ || (is_spatial(into_) && !names_);
    const std::size_t parts = is_boxed || !is_spatial(into_) ? 0 : into_ == RecordType::point ? 3 : 1;
    std::vector<std::string> names{"key"};
    names.insert(names.end(), parts, "geometry");
    names.append_range(is_boxed ? NameList{"record"} : is_text ? NameList{"_value"} : names_.value_or(NameList()));
    const std::vector<Column> columns =
        add_to_plan(stream, std::move(body), compiler_.input().inputs(), names, outputs_.types(names.size()), false);
    stream.key = columns.front();
    stream.has_own_key = false;
    if (is_text) return stream.set_line(as_word(reference(columns[1])));
    if (is_boxed)
      return stream.set_record(into_, call(as_record(), {widened(reference(columns[1]), Kind::any)}, span_));
    std::vector<NamedExpr> attributes;
    for (const Column& column : columns | std::views::drop(1 + parts))
      attributes.push_back({column.name, reference(column)});
    stream.set_attributes(into_, attributes);
    if (parts > 0)
      stream.set_geometry(into_,
                          {std::from_range, std::span(columns).subspan(1, parts) | std::views::transform(reference)});
  }

 private:
  FunctionPtr as_record() const { return kernels::as_record(tag_of(into_)); }

  void fail_if_null(const Operand& record) {
    compiler_.fail_if_null(record, [&](const ExprPtr& null) { return call(as_record(), {null}); });
  }

  /// False if the record has to be built.
  bool add_attributes(const Operand& record, std::vector<Operand>& values) {
    BodyInput& input = compiler_.input();
    const Stream& source = input.stream();
    const bool is_fetched = record.shape && record.shape->form == Shape::Form::fetched;
    if (into_ == RecordType::plain_text) {
      ExprPtr line;
      if (is_fetched && source.type == into_) {
        line = input.field(record, "_value", {}).expr;
        if (line->is_column()) line = BodyBuilder::read(line->column, {Kind::string, true});
      } else {
        line = inference_.built(record).expr;
        if (line->type.kind == Kind::any && !line->is_constant() && inference_.code().body().mutates &&
            (record.sites & unknown_site) != 0)
          return false;
      }
      values.push_back(inference_.of(as_word(line)));
      return true;
    }
    if (!record.shape || record.shape->form == Shape::Form::array) return false;
    if (compiler_.unbuilt_tag(record) != (is_spatial(into_) ? std::optional(tag_of(into_)) : std::nullopt))
      return false;
    std::vector<std::string> names = record.shape->names;
    if (is_fetched) {
      if (source.type != into_ || !source.attributes || source.record) return false;
      names = source.attribute_names();
      const auto is_plain = [](const std::string& name) { return name.find_first_of(".[]") == std::string::npos; };
      if (into_ == RecordType::structured && !std::ranges::all_of(names, is_plain)) return false;
    }
    if (names_.value_or(names) != names) return false;
    names_ = names;
    fail_if_null(record);
    if (is_spatial(into_)) values.append_range(compiler_.geometry_parts(record));
    for (const std::string& name : names)
      values.push_back(is_fetched ? input.field(record, name, {}) : record.field(name));
    return true;
  }

  BodyCompiler& compiler_;
  Inference& inference_;
  RecordType into_;
  Span span_;
  Outputs outputs_;
  std::optional<std::vector<std::string>> names_;
  bool is_boxed_ = false;
};

}  // namespace

void apply_transform(Environment& environment, Stream& stream, const Routine& written, RecordType into,
                     const std::vector<std::pair<std::string, Value>>& variables) {
  const Stream source = stream;
  const Routine transform = with_edits_in_variables(environment, written, source, into, variables).value_or(written);
  BodyCompiler compiler(environment, &source, transform.assigned, transform.mutates);
  Yielder yielder(compiler, into, transform.span);
  const ScopeNames names = names_in(transform.body);
  Body body = compiler.compile([&] {
    BodyScopes& scopes = compiler.scopes();
    BodyBuilder& code = compiler.code();
    code.span = transform.span;
    scopes.open(transform.scope.get());
    scopes.bind("PARTITION", {BodyBuilder::read(code.body().partition, {Kind::int32, false})}, names);
    if (!names.fetched.contains("NOTFOUND")) scopes.bind("NOTFOUND", Inference::null(), names);
    for (const auto& [name, value] : variables) scopes.bind(name, scopes.given(value), names);
    scopes.declare(names, true);
    const std::uint32_t start = code.here();
    compiler.lower_pass(transform.body, [&](const Operand& key, const Operand& record) { yielder.yield(key, record); });
    code.add({.code = Instruction::Code::repeat, .target = start, .span = transform.span});
    scopes.close();
  });
  body.title = "Transform " + transform.name;
  if (!can_stop(body)) {
    environment.console().warn(
        formatted("{}: the transform {} has no RETURN that can be reached, so it never ends; "
                  "add IF $NOTFOUND THEN RETURN; END; after its FETCH",
                  transform.span.place(), transform.name));
  }
  check_attributes(stream, compiler.input().attributes_read(), environment.console());
  yielder.finish(stream, std::move(body));
  stream.placed_by_key = false;
}

}  // namespace galley::tdl
