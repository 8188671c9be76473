// Two bytes that choose the options and the size of the splits, and a file of delimited text.
#include <map>

#include "base/unicode.h"
#include "formats/csv_shape.h"
#include "formats/type_evidence.h"
#include "fuzz/harness.h"

namespace galley::fuzz {
namespace {

using Rules = CsvDialect::Rules;

class Offsets final : public Locator {
 public:
  std::string locate(std::uint64_t position) const override { return formatted("input:{}", position); }
};

struct Records {
  bool operator==(const Records&) const = default;

  std::vector<std::vector<std::string>> columns;
  std::vector<std::uint64_t> offsets;
  std::map<std::uint64_t, std::pair<std::string, std::string>> set_aside;
  std::size_t odd_records = 0;
  std::optional<std::uint64_t> fault_offset;
};

/// A copy, so that the sanitizer sees any look beyond the bytes.
CsvText part_of(std::string_view file, std::size_t begin, std::size_t size) {
  static const auto offsets = std::make_shared<const Offsets>();
  const auto bytes = std::make_shared<const std::vector<char>>(std::from_range, file.substr(begin, size));
  return {std::string_view(*bytes), bytes, offsets, begin, begin + bytes->size() == file.size()};
}

/// Up to the first fault. Each block sees `step` bytes, or more if its first record needs them.
Records records_of(std::string_view file, std::size_t at, const CsvLayout& layout, std::size_t step) {
  Records records{.columns = decltype(Records::columns)(layout.wanted.size() + layout.sets_aside)};
  for (std::size_t seen = step; at < file.size() && !records.fault_offset;) {
    const CsvText text = part_of(file, at, seen);
    const CsvBlock block = parse_csv_block(text, step, layout);
    for (std::size_t row = 0; row < block.batch.rows; ++row) {
      records.offsets.push_back(block.batch.origins[0].cells<Origin>()[row].position);
      for (std::size_t column = 0; column < records.columns.size(); ++column) {
        records.columns[column].emplace_back(block.batch.columns[column].cells<std::string_view>()[row]);
      }
    }
    for (const auto& [offset, record, reason] : block.bad_records) {
      expect(records.set_aside.try_emplace(offset, record, reason).second, "a record is set aside once");
    }
    records.odd_records += block.odd_records;
    if (block.fault) records.fault_offset = block.fault->offset;
    expect(block.size > 0 || block.fault || !text.is_final, "the end of a file ends its last record");
    seen = block.size > 0 ? step : 2 * seen;
    at += block.size;
  }
  // Invalid bytes are found only after the records behind them have been counted.
  if (records.fault_offset) records.odd_records = 0;
  return records;
}

void try_spellings(const std::vector<std::string>& fields, unsigned choice) {
  static const Offsets offsets;
  TypeEvidence evidence;
  VectorWriter<std::string_view> writer(fields.size());
  for (std::size_t row = 0; row < fields.size(); ++row) {
    evidence.add_field(writer[row] = trimmed(fields[row]), {&offsets, row});
  }
  const Vector texts = writer.finish();
  const TypeEvidence::Setting setting{choice % 2 == 1, choice % 4 == 3};
  evidence.doubt("column", setting);
  const TextType type = evidence.settle({}, setting);
  if (type.sql.is(SqlType::Id::string)) return;
  Vector values;
  if (!succeeds([&] { values = read_exactly(texts, type, "column"); })) {
    // A date may be in doubt, and too far away for a TIMESTAMP.
    return expect(!type.sql.is_numeric(), "numbers fit the type that was inferred from them", type.sql.name());
  }
  for (std::size_t row = 0; row < fields.size(); ++row) {
    if (values.is_null(row)) continue;
    const std::optional<Value> alone = read_exactly(texts.cells<std::string_view>()[row], type);
    expect(alone && same_value(*alone, values.borrow(row)), "a value is the same in a column as alone", fields[row]);
  }
}

/// That of one of Data Cooker's adapters, which are told the columns.
CsvShape given_shape(unsigned choice) {
  constexpr std::array rules{Rules::standard, Rules::backslash_escapes, Rules::whole_lines, Rules::standard};
  constexpr std::array delimiters{",", " ", "", "§"};
  const std::size_t columns = choice % 4 == 2 ? 1 : 1 + choice / 4 % 4;
  return {.layout = {.dialect = {rules[choice % 4], delimiters[choice % 4]},
                     .columns = columns,
                     .needed = columns - (columns > 1 && choice / 16 % 2 == 1),
                     .counts_surplus = true}};
}

CsvShape found_shape(std::string_view file, unsigned choice, std::size_t step) {
  CsvExpectation expected{.has_header = choice % 4 != 0, .may_have_title = choice % 4 != 1};
  if (choice / 4 % 4 == 1) expected.dialect.escape = '\\';
  if (choice / 4 % 4 == 2) expected.dialect.delimiter = "||";
  if (choice / 16 % 2 == 1) expected.has_trailing_delimiters = true;
  succeeds([&] { find_csv_shape(part_of(file, 0, step), expected); });
  const std::optional<CsvShape> shape = find_csv_shape(part_of(file, 0, file.size()), expected);
  expect(shape.has_value(), "a whole file has a shape");
  return *shape;
}

}  // namespace

void try_input(std::string_view input) {
  const unsigned choice = take_choice(input);
  const unsigned other_choice = take_choice(input);
  const std::size_t step = 1 + other_choice / 4;
  CsvShape shape = choice % 2 == 0 ? found_shape(input, choice / 2, step) : given_shape(choice / 2);
  CsvLayout& layout = shape.layout;
  if (layout.needed == 0) return;
  layout.sets_aside = other_choice % 2 == 1;
  layout.skips_empty_records = other_choice / 2 % 2 == 1;
  layout.wanted = {layout.needed - 1, 0};
  const Records whole = records_of(input, shape.first_record, layout, input.size());
  expect(records_of(input, shape.first_record, layout, step) == whole, "a file has the same records at any split");
  try_spellings(whole.columns[0], choice / 64);
}

}  // namespace galley::fuzz
