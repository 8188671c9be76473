#include "data/wire.h"

#include "base/code_address.h"
#include "data/serialization.h"

namespace galley {
namespace {

// Any greater number is that of a known object.
enum Reference : std::uint32_t { null, follows, first_known };

constexpr const char* damaged = "a message between processes is damaged";

}  // namespace

Encoder::Encoder(const SharedObjects& known) {
  for (const auto& object : known) remember(object);
}

void Encoder::put_code(const void* code) { put(code ? std::optional(address_of(code)) : std::nullopt); }

bool Encoder::put_reference(const void* object) {
  const auto known = shared_numbers_.find(object);
  const std::uint32_t reference = !object                          ? null
                                  : known == shared_numbers_.end() ? follows
                                                                   : first_known + known->second;
  put(reference);
  return reference != follows;
}

void Encoder::remember(std::shared_ptr<const void> object) {
  shared_numbers_.emplace(object.get(), static_cast<std::uint32_t>(shared_.size()));
  shared_.push_back(std::move(object));
}

// Unlike the values of rows, a script's variables can share an array and see each other's changes to it.
void Encoder::put_value(const Value& value, int depth) {
  put(value.tag());
  if (!value.is_object()) return append_serialized(bytes_, value);
  const auto [known, is_new] = objects_.try_emplace(value.identity(), objects_.size(), value);
  put(known->second.first);
  if (!is_new) return;
  if (value.is_array()) {
    put(value.items().size());
    for (const Value& item : value.items()) put_value(item, deeper(depth));
  } else if (value.has_members()) {
    put(value.members().size());
    for (const auto& [name, member] : value.members()) {
      put(name);
      put_value(member, deeper(depth));
    }
    put_value(value.members().geometry, deeper(depth));
  } else {
    put(value.plain_text());
  }
}

std::string_view Decoder::get_bytes(std::size_t count) {
  require(count <= bytes_.size(), "a message between processes was cut short");
  const std::string_view bytes = bytes_.substr(0, count);
  bytes_.remove_prefix(count);
  return bytes;
}

std::uint8_t Decoder::get_below(std::size_t end) {
  const auto byte = get<std::uint8_t>();
  require(byte < end, damaged);
  return byte;
}

void* Decoder::get_code() {
  const auto address = get<std::optional<CodeAddress>>();
  return address ? code_at(*address) : nullptr;
}

std::optional<std::shared_ptr<const void>> Decoder::get_reference() {
  const auto reference = get<std::uint32_t>();
  if (reference == follows) return std::nullopt;
  require(reference < first_known + shared_.size(), damaged);
  return reference == null ? nullptr : shared_[reference - first_known];
}

Value Decoder::get_value() {
  const auto tag = get<Value::Tag>();
  require(tag <= Value::Tag::plain_text, damaged);
  if (tag < Value::Tag::array) return read_serialized_value(bytes_);
  if (const auto number = get<std::uint32_t>(); number < objects_.size()) return objects_[number];
  if (tag == Value::Tag::plain_text) return objects_.emplace_back(Value::plain_text(get<std::string>()));
  Value object = objects_.emplace_back(tag == Value::Tag::array ? Value::array({}) : Value::record(tag, {}));
  for (auto left = get<std::size_t>(); left > 0; --left) {
    if (object.is_array()) {
      object.items().push_back(get_value());
    } else {
      const auto name = get<std::string>();
      object.members().put(name, get_value());
    }
  }
  if (object.has_members()) object.members().geometry = get_value();
  return object;
}

void Wire<std::string>::put(Encoder& out, const std::string& text) {
  out.put(static_cast<std::uint32_t>(text.size()));
  out.put_bytes(text.data(), text.size());
}

void Wire<std::string>::fill(Decoder& in, std::string& text) { text = in.get_bytes(in.get<std::uint32_t>()); }

void Wire<Value>::put(Encoder& out, const Value& value) { out.put_value(value, 0); }

void Wire<Value>::fill(Decoder& in, Value& value) { value = in.get_value(); }

void Wire<SqlType>::put(Encoder& out, const SqlType& type) {
  out.put(static_cast<bool>(type));
  if (!type) return;
  out.put(type.id());
  if (type.is(SqlType::Id::decimal)) out.put(type.precision(), type.scale());
  if (type.is_interval()) out.put(type.first_unit(), type.last_unit());
  if (type.is_nested()) out.put(std::vector(std::from_range, type.members()));
}

void Wire<SqlType>::fill(Decoder& in, SqlType& type) {
  using enum SqlType::Id;
  type = {};
  if (!in.get<bool>()) return;
  const auto id = in.get<SqlType::Id>();
  if (id == decimal) {
    type = std::apply(SqlType::decimal, in.get<std::pair<int, int>>());
  } else if (id == year_month_interval || id == day_time_interval) {
    const auto [first, last] = in.get<std::pair<SqlType::Unit, SqlType::Unit>>();
    require(first <= last && last <= SqlType::Unit::second, damaged);
    type = SqlType::interval(first, last);
  } else if (id < array) {
    type = id;
  } else {
    auto members = in.get<std::vector<SqlType::Member>>();
    require(id == structure || (id <= map && members.size() == (id == map ? 2 : 1)), damaged);
    for (const SqlType::Member& member : members) require(static_cast<bool>(member.type), damaged);
    type = id == array ? SqlType::array(members[0].type)
           : id == map ? SqlType::map(members[0].type, members[1].type)
                       : SqlType::structure(std::move(members));
  }
}

void Wire<Vector>::put(Encoder& out, const Vector& vector) {
  require(vector.kind() != Kind::origin, "origins cannot be sent as they are");
  std::string bytes;
  append_serialized(bytes, vector);
  out.put(bytes);
}

void Wire<Vector>::fill(Decoder& in, Vector& vector) {
  const auto bytes = std::make_shared<const std::string>(in.get<std::string>());
  std::string_view rest = *bytes;
  vector = read_serialized(rest, bytes);
  require(vector.kind() != Kind::origin, damaged);
}

void refuse_code_without_recipe() {
  throw Error(Code::script, "the plan has code that cannot be sent to another process")
      .hint("a plug-in's lambda that captures something needs a recipe; docs/extending.md says how");
}

}  // namespace galley
