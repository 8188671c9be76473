#include "connectors/partition_names.h"

#include <algorithm>
#include <charconv>
#include <climits>
#include <ranges>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/path_pieces.h"
#include "formats/exact_text.h"
#include "formats/sql_text.h"

namespace galley {
namespace {

using Id = SqlType::Id;

constexpr std::string_view null_spelling = "__HIVE_DEFAULT_PARTITION__";

std::string escaped(std::string_view text, bool escapes_first) {
  constexpr std::string_view special = "\"#%'*/:=?\\{[]^\x7F";
  std::string spelt;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || special.contains(c) || (escapes_first && spelt.empty())) {
      spelt += formatted("%{:02X}", byte);
    } else {
      spelt += c;
    }
  }
  return spelt;
}

/// A `%` without two hexadecimal digits stands for itself.
std::string unescaped(std::string_view spelt) {
  std::string text;
  for (const char *at = spelt.data(), *const end = at + spelt.size(); at != end;) {
    unsigned char byte = 0;
    const bool is_escape = *at == '%' && end - at >= 3 && std::from_chars(at + 1, at + 3, byte, 16).ptr == at + 3;
    text += is_escape ? static_cast<char>(byte) : *at;
    at += is_escape ? 3 : 1;
  }
  return text;
}

bool is_utf8(std::string_view text) { return find_invalid_utf8(text) == std::string_view::npos; }

}  // namespace

std::optional<PartitionName> parse_partition_name(std::string_view name) {
  const std::size_t sign = name.find('=');
  if (sign == 0 || sign == std::string_view::npos) return std::nullopt;
  const std::string_view value = name.substr(sign + 1);
  return PartitionName{.column = from_utf8_lossy(unescaped(name.substr(0, sign))),
                       .text = value == null_spelling ? std::nullopt : std::optional(unescaped(value)),
                       .may_be_null = value == "NULL"};
}

bool is_partition_folder(std::string_view name) { return !is_hidden_name(name, true) && parse_partition_name(name); }

bool is_partition_path(std::string_view folders) {
  return std::ranges::all_of(folders | std::views::split('/'), [](const auto& name) {
    return name.empty() || is_partition_folder(std::string_view(name));
  });
}

std::string partition_name(std::string_view column, const Value& value, SqlType type) {
  // Readers skip a folder that begins with one of these.
  std::string name = escaped(column, column.starts_with('.') || column.starts_with('_')) + '=';
  const std::string text = value.is_null() ? "" : well_formed(sql_text(value, type));
  if (!is_utf8(text)) {
    throw Error(Code::data, "{} in the column {} cannot name a folder: it is not valid UTF-8",
                shown(from_utf8_lossy(text)), column);
  }
  // DuckDB takes the word for NULL, unless a letter of it is escaped.
  name += value.is_null() ? null_spelling : escaped(text, text == null_spelling || equal_ignoring_case(text, "null"));
  if (name.size() > NAME_MAX) {
    throw Error(Code::limit, "{} in the column {} cannot name a folder: the name would have {} bytes, and may have {}",
                shown(text), column, name.size(), NAME_MAX)
        .hint("partition by a shorter value, such as a prefix or a hash");
  }
  return name;
}

bool can_name_folders(SqlType type) { return !type.is_nested() && !type.is(Id::binary) && !type.is(Id::geometry); }

std::optional<Value> PartitionColumn::value_of(const PartitionName& folder) const {
  if (!folder.text) return Value();
  const std::string_view text = *folder.text;
  if (!is_utf8(text)) return std::nullopt;
  if (type.is(Id::string)) return Value(text);
  if (folder.may_be_null || (text.empty() && !is_inferred)) return Value();
  std::optional<Value> value = read_exactly(text, {type});
  if (value && is_inferred && sql_text(*value, type) != text) value.reset();
  return value;
}

bool PartitionColumn::holds(std::span<const PartitionName* const> folders) const {
  return std::ranges::all_of(folders, [&](const PartitionName* folder) { return value_of(*folder).has_value(); });
}

SqlType inferred_type(std::span<const PartitionName* const> folders) {
  const auto first =
      std::ranges::find_if(folders, [](const PartitionName* folder) { return folder->text && !folder->may_be_null; });
  if (first == folders.end()) return Id::string;
  std::vector<SqlType> types{Id::integer, Id::bigint, Id::double_precision, Id::date, Id::timestamp, Id::boolean};
  const std::string& text = *(*first)->text;
  if (const std::size_t point = text.find('.'); point < text.size() && text.size() <= SqlType::max_precision) {
    types.push_back(SqlType::decimal(SqlType::max_precision, static_cast<int>(text.size() - point - 1)));
  }
  const auto found =
      std::ranges::find_if(types, [&](SqlType type) { return PartitionColumn{.type = type}.holds(folders); });
  return found == types.end() ? Id::string : *found;
}

}  // namespace galley
