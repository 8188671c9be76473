#pragma once

#include "operations/attribute_checks.h"
#include "tdl/inference.h"

namespace galley::tdl {

/// The records that a body fetches. A record is not built unless the body needs it whole: FETCH loads just the
/// attributes that are asked for, each from a column.
class BodyInput {
 public:
  BodyInput(Inference& inference, const Stream& stream) : inference_(inference), stream_(stream) {}

  const Stream& stream() const { return stream_; }

  /// For each of the body's inputs, its value over the stream's columns.
  const std::vector<NamedExpr>& inputs() const { return inputs_; }

  /// Those that the last round has asked for by name, of records that it cannot have changed.
  const std::vector<AttributeUse>& attributes_read() const { return attributes_read_; }
  void start_round() { attributes_read_.clear(); }

  /// Writes a FETCH, which also sets those of the variables that are not null.
  void fetch(Slot& not_found, Slot* key, Slot* record);

  Operand key() { return inference_.read(key_, false); }
  Operand record() { return part_ ? *part_ : inference_.read(record_, false); }
  /// Lets a segment or a point of the fetched track stand for the current record.
  void look_at(Operand part, Value::Tag level) {
    part_ = std::move(part);
    level_ = level;
  }
  void look_at_whole() { part_.reset(); }

  /// An attribute of a fetched record. NULL if the record is.
  Operand attribute(const Operand& record, const std::string& name, const Span& span);

  /// The field of a record with a fetched shape, which must be there. That of PlainText is `_value`.
  Operand field(const Operand& record, const std::string& name, const Span& span);

  /// The parts of the geometry of such a record, as in `Stream::geometry`.
  std::vector<Operand> geometry(const Operand& record);

  /// Has the numbers in text columns parsed for whole batches, before the body runs.
  void parse_numbers_ahead(Body& body);

 private:
  std::uint32_t input_for(const std::string& id, const std::function<NamedExpr()>& make);
  void load(Instruction& fetch, Slot& slot, std::uint32_t input, bool is_null_at_end);
  void load_record(Instruction& fetch, Slot& slot);
  Operand loaded(const Operand& record, const std::string& field, const NamedExpr& column);

  Inference& inference_;
  const Stream& stream_;
  std::vector<NamedExpr> inputs_;
  std::map<std::string, std::uint32_t> input_ids_;
  /// The inputs of the attributes that have been asked for.
  std::map<std::string, std::uint32_t> fields_;
  Slot key_;
  Slot record_;
  std::optional<Operand> part_;
  Value::Tag level_{};
  std::vector<AttributeUse> attributes_read_;
};

}  // namespace galley::tdl
