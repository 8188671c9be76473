#include "exec/read_ahead.h"

#include <gtest/gtest.h>

#include <atomic>

#include "base/error.h"

namespace galley {
namespace {

/// Batch n has n rows.
class CountingReader final : public BatchReader {
 public:
  CountingReader(std::size_t batches, bool fails, std::atomic<std::size_t>& calls)
      : batches_(batches), fails_(fails), calls_(calls) {}

  std::optional<Batch> next() override {
    if (const std::size_t rows = ++calls_; rows <= batches_) return Batch{.rows = rows};
    if (fails_) throw Error(Code::data, "damaged");
    return std::nullopt;
  }

 private:
  std::size_t batches_;
  bool fails_;
  std::atomic<std::size_t>& calls_;
};

std::size_t rows_of_next(BatchReader& reader) { return reader.next().value_or(Batch()).rows; }

TEST(ReadAhead, GivesAllBatchesInOrder) {
  std::atomic<std::size_t> calls = 0;
  const auto reader = read_ahead(std::make_unique<CountingReader>(500, false, calls));
  for (std::size_t rows = 1; rows <= 500; ++rows) ASSERT_EQ(rows_of_next(*reader), rows);
  EXPECT_FALSE(reader->next());
}

TEST(ReadAhead, FailsOnlyAfterTheBatchesBeforeTheError) {
  std::atomic<std::size_t> calls = 0;
  const auto reader = read_ahead(std::make_unique<CountingReader>(2, true, calls));
  EXPECT_EQ(rows_of_next(*reader), 1);
  EXPECT_EQ(rows_of_next(*reader), 2);
  EXPECT_THROW(reader->next(), Error);
}

TEST(ReadAhead, ReadsLittleOfAnInputThatIsGivenUp) {
  std::atomic<std::size_t> calls = 0;
  EXPECT_EQ(rows_of_next(*read_ahead(std::make_unique<CountingReader>(1'000'000, true, calls))), 1);
  EXPECT_LT(calls, 10);
}

}  // namespace
}  // namespace galley
