#include "base/java_hash.h"
#include "data/recipes.h"
#include "functions/operators.h"
#include "functions/partitions.h"
#include "spi/scalar.h"

namespace galley::kernels {

const FunctionPtr& hash_code(Kind kind) {
  return visit_tdl_kind(kind, []<class Cell>() -> const FunctionPtr& {
    return once([] {
      if constexpr (std::is_same_v<Cell, Value>) {
        return scalar({.name = "HASHCODE"}, [](const Value& x) { return java_hash(x); });
      } else {
        return scalar({.name = "HASHCODE"}, [](std::optional<Cell> x) { return x ? java_hash(*x) : 0; });
      }
    });
  });
}

const FunctionPtr& plain_text_hash_code() {
  return once(
      [] { return scalar({.name = "line_hash"}, [](std::string_view text) { return plain_text_hash(text); }); });
}

FunctionPtr record_hash_code(const std::vector<std::string>& names) {
  std::vector<std::int32_t> name_hashes;
  name_hashes.reserve(names.size());
  for (const std::string_view name : names) name_hashes.push_back(java_hash(name));
  const auto made = scalar({.name = "record_hash"}, [name_hashes](std::span<const std::int32_t> value_hashes) {
    std::uint32_t sum = 0;
    for (std::size_t i = 0; i < name_hashes.size(); ++i) sum += name_hashes[i] ^ value_hashes[i];
    return static_cast<std::int32_t>(sum);
  });
  return with_recipe(made, record_hash_code, names);
}

const FunctionPtr& partition_of_hash() {
  return once([] {
    return scalar({.name = "partition_of"},
                  [](std::int32_t hash, std::int32_t count) { return partition_of(hash, count); });
  });
}

FunctionPtr renumber_partitions(std::vector<std::int32_t> numbers) {
  const auto made = scalar({.name = name_of_renumbering}, [numbers](std::int32_t partition) {
    return numbers[partition] < 0 ? std::nullopt : std::optional(numbers[partition]);
  });
  return with_recipe(made, renumber_partitions, std::move(numbers));
}

}  // namespace galley::kernels
