#include "exec/packed_batch.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "base/random.h"
#include "data/value_text.h"
#include "exec/row_placer.h"

namespace galley {
namespace {

class NamedInput final : public Locator {
 public:
  explicit NamedInput(std::string name) : name_(std::move(name)) {}
  std::string locate(std::uint64_t position) const override { return name_ + ":" + std::to_string(position); }

 private:
  std::string name_;
};

Vector random_origins(Random& random, std::size_t rows) {
  const std::array inputs{std::make_shared<NamedInput>("a"), std::make_shared<NamedInput>("b")};
  VectorWriter<Origin> origins(rows);
  std::uint64_t position = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    position = random.below(9) == 0 ? random.next() : position + random.below(300);
    origins[row] = {inputs[random.below(9) == 0].get(), position};
    if (random.below(9) == 0) origins.set_null(row);
  }
  for (const auto& input : inputs) origins.keep(input);
  return origins.finish();
}

Batch random_batch(Random& random, std::size_t rows, std::size_t origins) {
  const auto column = [&](Kind kind, auto make) {
    std::vector<Value> values(rows);
    for (Value& value : values) value = random.below(5) == 0 ? Value() : make();
    return vector_of(kind, values);
  };
  const auto text = [&] { return Value(std::string(random.below(300), static_cast<char>('a' + random.below(26)))); };
  const auto number = [&] {
    const auto bits = static_cast<std::int64_t>(random.next()) >> random.below(64);
    return std::array{Value(bits), Value(static_cast<std::int32_t>(bits)),
                      Value(static_cast<double>(bits) / 8)}[random.below(3)];
  };
  Batch batch{.rows = rows,
              .columns = {column(Kind::string, text), column(Kind::any, text), column(Kind::number, number)}};
  while (batch.origins.size() < origins) batch.origins.push_back(random_origins(random, rows));
  return batch;
}

std::vector<std::string> lines_of(const Batch& batch) {
  std::vector<std::string> lines;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    std::string& line = lines.emplace_back(batch.place_of(row));
    for (const Vector& column : batch.columns) {
      const Value value = column.borrow(row);
      line += "|" + std::to_string(std::to_underlying(value.tag())) + " ";
      if (!value.is_null()) append_text(line, value);
    }
  }
  return lines;
}

TEST(PackedBatch, GivesBackItsRowsAfterTheOriginalsAreGone) {
  Random random(1);
  for (std::size_t rows = 1; rows < 60; ++rows) {
    Batch batch = random_batch(random, rows, rows % 3);
    const std::vector<std::string> lines = lines_of(batch);
    batch = PackedBatch(batch).unpacked();
    EXPECT_EQ(lines_of(batch), lines);
  }
}

TEST(PackedBatch, OriginsDoNotKeepTheTextsAlive) {
  Random random(3);
  Batch batch = PackedBatch(random_batch(random, 10, 1)).unpacked();
  const std::weak_ptr texts = batch.columns.front().backing().front();
  batch.columns.clear();
  EXPECT_TRUE(texts.expired());
}

TEST(RowPlacer, PutsEachRowInItsPlace) {
  Random random(2);
  constexpr std::size_t batches = 7;
  constexpr std::size_t rows = 13;
  RowPlacer placer(batches * rows);
  std::vector<std::string> lines(batches * rows);
  for (std::size_t index = 0; index < batches; ++index) {
    const Batch batch = random_batch(random, rows, index % 3);
    std::vector<std::uint32_t> places;
    for (const std::string& line : lines_of(batch)) {
      lines[places.emplace_back((index * rows + places.size()) * 10 % lines.size())] = line;
    }
    placer.place(batch, places);
  }
  EXPECT_EQ(lines_of(placer.finish()), lines);
}

}  // namespace
}  // namespace galley
