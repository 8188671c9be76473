#include "cluster/block.h"

#include <deque>

#include "cluster/arrow_block.h"

namespace galley {
namespace {

using Locate = Portable<std::string(std::uint64_t)>;

struct Layout {
  /// Those of the columns, and then two for each vector of origins: a place in `locators`, and a position.
  std::vector<Kind> kinds;
  std::size_t origins = 0;
  /// Each is a `Locate`.
  std::vector<std::string> locators;
};

/// A locator of another process. It is made only if there is an error.
class SentLocator final : public Locator {
 public:
  SentLocator(std::string bytes, const Host& host) : bytes_(std::move(bytes)), host_(host) {}

  const std::string& bytes() const { return bytes_; }

  std::string locate(std::uint64_t position) const override {
    const Locate code = locate_elsewhere();
    return code ? code(position) : "";
  }
  Locate locate_elsewhere() const override { return decoded<Locate>(bytes_, host_); }

 private:
  std::string bytes_;
  Host host_;
};

class OriginWriter {
 public:
  explicit OriginWriter(std::vector<std::string>& locators) : locators_(locators) {}

  /// Positions become differences, which compress better.
  std::array<Vector, 2> split(const Vector& origins) {
    VectorWriter<std::int32_t> numbers(origins.size());
    VectorWriter<std::int64_t> steps(origins.size());
    Origin last{};
    std::int32_t number = -1;
    for (std::size_t row = 0; row < origins.size(); ++row) {
      const Origin origin = origins.is_null(row) ? Origin{} : origins.cells<Origin>()[row];
      if (origin.input != last.input) number = origin.input ? number_of(*origin.input) : -1;
      numbers[row] = number;
      steps[row] = static_cast<std::int64_t>(origin.position - last.position);
      last = origin;
    }
    return {numbers.finish(), steps.finish()};
  }

 private:
  /// Rows from several blocks have a locator from each for the same input.
  std::int32_t number_of(const Locator& locator) {
    const auto [known, is_new] = by_address_.try_emplace(&locator);
    if (!is_new) return known->second;
    const auto* const sent = dynamic_cast<const SentLocator*>(&locator);
    const auto [same, is_other] = by_bytes_.try_emplace(sent ? sent->bytes() : encoded(locator.locate_elsewhere()),
                                                        static_cast<std::int32_t>(locators_.size()));
    if (is_other) locators_.push_back(same->first);
    return known->second = same->second;
  }

  std::vector<std::string>& locators_;
  std::unordered_map<const Locator*, std::int32_t> by_address_;
  std::unordered_map<std::string, std::int32_t> by_bytes_;
};

using Locators = std::deque<SentLocator>;

Vector joined_origins(const Vector& numbers, const Vector& steps, const std::shared_ptr<const Locators>& locators) {
  VectorWriter<Origin> origins(numbers.size());
  std::uint64_t position = 0;
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    position += static_cast<std::uint64_t>(steps.cells<std::int64_t>()[row]);
    const std::int32_t number = numbers.cells<std::int32_t>()[row];
    number < 0 ? origins.set_null(row) : void(origins[row] = {&(*locators)[number], position});
  }
  origins.keep(locators);
  return origins.finish();
}

}  // namespace

std::string make_block(const BlockHeader& header, const Batch& rows) {
  Layout layout{.origins = rows.origins.size()};
  std::vector<Vector> vectors = rows.columns;
  OriginWriter writer(layout.locators);
  for (const Vector& origins : rows.origins) vectors.append_range(writer.split(origins));
  for (const Vector& vector : vectors) layout.kinds.push_back(vector.kind());
  std::string block = encoded(header, layout);
  // Arrow wants its messages aligned.
  block.resize((block.size() + 7) / 8 * 8);
  append_arrow_batch(block, vectors, rows.rows);
  return block;
}

BlockHeader header_of(std::string_view block) { return decoded<BlockHeader>(block); }

Batch rows_of(std::string_view block, std::span<const std::size_t> places, const Host& host) {
  Decoder in(block);
  const auto header = in.get<BlockHeader>();
  auto layout = in.get<Layout>();
  in.get_bytes((8 - (block.size() - in.rest().size()) % 8) % 8);

  std::vector all(std::from_range, places);
  all.append_range(std::views::iota(layout.kinds.size() - 2 * layout.origins, layout.kinds.size()));
  Batch batch{.rows = header.rows, .columns = read_arrow_batch(in.rest(), layout.kinds, all)};
  const auto locators = std::make_shared<Locators>();
  for (std::string& bytes : layout.locators) locators->emplace_back(std::move(bytes), host);
  for (std::size_t at = places.size(); at < all.size(); at += 2) {
    batch.origins.push_back(joined_origins(batch.columns[at], batch.columns[at + 1], locators));
  }
  batch.columns.resize(places.size());
  return batch;
}

}  // namespace galley
