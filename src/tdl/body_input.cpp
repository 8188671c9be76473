#include "tdl/body_input.h"

#include <algorithm>
#include <ranges>

#include "base/unicode.h"
#include "data/path.h"
#include "functions/number_uses.h"
#include "functions/operators.h"
#include "functions/records.h"
#include "operations/coercions.h"

namespace galley::tdl {
namespace {

using Op = Instruction::Code;

const Shape fetched_shape{.form = Shape::Form::fetched};

/// For each instruction, whether every record that is fetched comes to it.
std::vector<bool> always_reached(const Body& body) {
  std::vector<bool> is_reached(body.code.size());
  // The one way out is taken to be that at the end of the input.
  if (std::ranges::count(body.code, Op::fetch, &Instruction::code) != 1 ||
      std::ranges::count(body.code, Op::stop, &Instruction::code) != 1)
    return is_reached;
  const auto fetch = std::ranges::find(body.code, Op::fetch, &Instruction::code) - body.code.begin();
  const auto stop = std::ranges::find(body.code, Op::stop, &Instruction::code) - body.code.begin();
  std::uint32_t skipped_to = 0;
  for (auto at = static_cast<std::uint32_t>(fetch); at < body.code.size(); ++at) {
    is_reached[at] = at >= skipped_to && std::cmp_greater(at, stop);
    if (body.code[at].jumps()) skipped_to = std::max(skipped_to, body.code[at].target);
  }
  return is_reached;
}

}  // namespace

std::uint32_t BodyInput::input_for(const std::string& id, const std::function<NamedExpr()>& make) {
  const auto [known, is_new] = input_ids_.try_emplace(id, static_cast<std::uint32_t>(inputs_.size()));
  if (is_new) inputs_.push_back(make());
  return known->second;
}

void BodyInput::load(Instruction& fetch, Slot& slot, std::uint32_t input, bool is_null_at_end) {
  Type type = inputs_[input].expr->type;
  type.nullable |= is_null_at_end;
  inference_.must_build(slot);
  fetch.results.push_back(inference_.widen(slot, type, unknown_site));
  fetch.inputs.push_back(input);
}

void BodyInput::load_record(Instruction& fetch, Slot& slot) {
  // Whether the record is there is a column too, which is TRUE in every row.
  fetch.results.push_back(inference_.widen(slot, {Kind::boolean, true}, unknown_site));
  fetch.inputs.push_back(input_for("found", [] { return NamedExpr{"found", constant(Value(true))}; }));
  for (const auto& [name, input] : fields_) {
    if (!slot.fields.contains(name)) inference_.note_change();
    load(fetch, slot.fields[name], input, false);
  }
}

void BodyInput::fetch(Slot& not_found, Slot* key, Slot* record) {
  BodyBuilder& code = inference_.code();
  inference_.must_build(not_found);
  Instruction fetch{.code = Op::fetch, .results = {inference_.widen(not_found, {Kind::boolean, false}, unknown_site)}};
  const std::uint32_t key_input = input_for("key", [&] { return NamedExpr{"key", reference(stream_.key)}; });
  load(fetch, key_, key_input, true);
  // The current record and the variable are one object, so either both have it built or neither.
  const bool is_built =
      !inference_.take_shape(record_, fetched_shape) || (record && !inference_.take_shape(*record, fetched_shape));
  if (is_built) {
    load(fetch, record_, input_for("record", [&] { return NamedExpr{"record", stream_.whole_record(code.span)}; }),
         true);
  } else {
    load_record(fetch, record_);
    if (record) load_record(fetch, *record);
  }
  const bool copies_key = code.body().mutates && stream_.key.type.kind == Kind::any;
  if (key && !copies_key) load(fetch, *key, key_input, true);
  code.add(fetch);

  // Data sets never change, so a body that changes anything gets copies.
  const auto copy = [&](Slot& slot) {
    const Operand value = inference_.read(slot, false);
    if (code.body().mutates && value.expr->is_column() && value.expr->type.kind == Kind::any) {
      code.evaluate_into(value.expr->column, call(kernels::deep_copy(), {value.expr}));
    }
  };
  copy(key_);
  copy(record_);
  if (key && copies_key) inference_.assign(*key, this->key());
  if (record && is_built) inference_.assign(*record, this->record());
}

Operand BodyInput::attribute(const Operand& record, const std::string& name, const Span& span) {
  if (record.is_null()) return record;
  // An edit that is kept in variables reads a name that is no text, to fail on a NULL record.
  if ((record.shape || !inference_.code().body().mutates) && find_invalid_utf8(name) == std::string::npos)
    attributes_read_.push_back({name, span, part_ && !record.shape ? std::optional(level_) : std::nullopt});
  const bool can_be_loaded =
      stream_.type == RecordType::structured ? Path::is_valid(name) : stream_.type != RecordType::plain_text;
  if (!record.shape || !can_be_loaded) {
    return inference_.of(
        stream_.attribute_of(inference_.built(record).expr, constant(Value(std::string_view(name))), span));
  }
  Operand value = field(record, name, span);
  if (value.expr->is_column()) value.expr = BodyBuilder::read(value.expr->column, {value.expr->type.kind, true});
  return value;
}

Operand BodyInput::field(const Operand& record, const std::string& name, const Span& span) {
  const ExprPtr column = stream_.type == RecordType::plain_text ? stream_.line() : stream_.attribute(name, span);
  if (column->is_constant()) return Inference::null();
  if (inference_.code().body().mutates && column->type.kind == Kind::any) {
    // It may be an array that is then changed, which has to show in the record.
    return inference_.of(
        stream_.attribute_of(inference_.built(record).expr, constant(Value(std::string_view(name))), span));
  }
  return loaded(record, name, {name, column});
}

std::vector<Operand> BodyInput::geometry(const Operand& record) {
  std::vector<Operand> parts;
  parts.reserve(stream_.geometry.size());
  for (const Column& column : stream_.geometry)
    parts.push_back(loaded(record, geometry_field(parts.size()), {column.name, reference(column)}));
  return parts;
}

Operand BodyInput::loaded(const Operand& record, const std::string& field, const NamedExpr& column) {
  if (!record.fields.contains(field) && fields_.emplace(field, input_for("." + field, [&] { return column; })).second)
    inference_.note_change();
  return record.field(field);
}

void BodyInput::parse_numbers_ahead(Body& body) {
  // For each register, the one input that is all that it ever gets, if there is such a one.
  std::map<Register, std::optional<std::uint32_t>> sources;
  for (const Instruction& instruction : body.code) {
    for (std::size_t i = 0; i < instruction.results.size(); ++i) {
      const auto source =
          instruction.code == Op::fetch && i > 0 ? std::optional(instruction.inputs[i - 1]) : std::nullopt;
      std::optional<std::uint32_t>& known = sources.try_emplace(instruction.results[i], source).first->second;
      if (known != source) known.reset();
    }
  }
  const auto source_of = [&](const Instruction& instruction) -> std::optional<std::uint32_t> {
    const bool parses = instruction.function == kernels::number(Kind::string) ||
                        instruction.function == kernels::use_as_number(Kind::string);
    if (!parses || !body.registers[instruction.operands[0]].initial.is_null()) return std::nullopt;
    return sources[instruction.operands[0]];
  };
  // A text that every record uses as a number is counted ahead too, so that the body need not be given it.
  std::map<std::uint32_t, Span> counted_ahead;
  for (const auto& [instruction, is_reached] : std::views::zip(body.code, always_reached(body))) {
    const std::optional<std::uint32_t> source = source_of(instruction);
    if (source && is_reached && kernels::is_number_use(*instruction.function) && instruction.operands.size() == 1)
      counted_ahead.try_emplace(*source, instruction.span);
  }
  std::map<Register, Register> numbers;
  for (Instruction& instruction : body.code) {
    const std::optional<std::uint32_t> source = source_of(instruction);
    if (!source) continue;
    const auto [number, is_new] =
        numbers.try_emplace(instruction.operands[0], static_cast<Register>(body.registers.size()));
    if (is_new) body.registers.push_back({Kind::number});
    if (kernels::is_number_use(*instruction.function) && !counted_ahead.contains(*source)) {
      instruction.function = kernels::use_parsed_number(Kind::string);
      instruction.operands.insert(instruction.operands.begin(), number->second);
    } else {
      instruction = {
          .code = Op::move, .results = instruction.results, .operands = {number->second}, .span = instruction.span};
    }
  }
  for (Instruction& fetch : body.code | std::views::filter([](const auto& each) { return each.code == Op::fetch; })) {
    for (const auto& [text, number] : numbers) {
      if (!std::ranges::contains(fetch.results, text)) continue;
      const NamedExpr source = inputs_[*sources[text]];
      const auto use = counted_ahead.find(*sources[text]);
      const ExprPtr parsed = use == counted_ahead.end()
                                 ? as_number(source.expr)
                                 : call(kernels::use_as_number(Kind::string), {source.expr}, use->second);
      fetch.results.push_back(number);
      fetch.inputs.push_back(
          input_for("number " + std::to_string(*sources[text]), [&] { return NamedExpr{source.name, parsed}; }));
    }
  }
}

}  // namespace galley::tdl
