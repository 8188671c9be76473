// approx_count_distinct.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>

#include "base/random.h"
#include "data/ordering.h"
#include "functions/sql_library.h"
#include "functions/sql_signatures.h"

namespace galley {
namespace {

using Id = SqlType::Id;

/// With 2^14 registers the standard error is 0.8%.
constexpr int least_precision = 14;
constexpr int greatest_precision = 24;

std::uint64_t hash_of(std::uint64_t word) { return Random(word).next(); }

/// Equal for values that SQL takes for equal.
std::uint64_t hash_of(const Value& value) {
  if (value.is_string()) return hash_of(std::hash<std::string_view>()(value.as_string()));
  if (value.tag() == Value::Tag::float64) {
    return hash_of(std::isnan(value.as_double()) ? ~0ULL : std::bit_cast<std::uint64_t>(value.as_double() + 0.0));
  }
  if (value.is_null()) return 0;
  if (!value.is_array()) return hash_of(value.as_long());
  std::uint64_t hash = hash_of(~value.items().size());
  for (const Value& item : value.items()) hash = hash_of(hash * 3 + hash_of(item));
  return hash;
}

/// The hashes themselves while they take less room than HyperLogLog's registers, and from then on those.
class Sketch {
 public:
  void add(std::uint64_t hash, int precision) {
    if (!registers_.empty()) {
      const int rank = std::min(std::countl_zero(hash << precision), 64 - precision) + 1;
      char& greatest = registers_[hash >> (64 - precision)];
      greatest = std::max(greatest, static_cast<char>(rank));
    } else if (const auto place = std::ranges::lower_bound(hashes_, hash); place == hashes_.end() || *place != hash) {
      hashes_.insert(place, hash);
      if (hashes_.size() == most_hashes) make_registers(precision);
    }
  }

  /// Its length tells which of the two it is.
  std::string_view state() const {
    if (!registers_.empty()) return {registers_.data(), registers_.size()};
    return {reinterpret_cast<const char*>(hashes_.data()), hashes_.size() * sizeof(std::uint64_t)};
  }

  void merge(std::string_view state, int precision) {
    if (state.size() == std::size_t{1} << precision) {
      if (registers_.empty()) make_registers(precision);
      std::ranges::transform(registers_, state, registers_.begin(), std::ranges::max);
      return;
    }
    for (std::uint64_t hash = 0; !state.empty(); state.remove_prefix(sizeof hash)) {
      std::memcpy(&hash, state.data(), sizeof hash);
      add(hash, precision);
    }
  }

  /// By Ertl's estimator, which needs no table of corrections. Its term for full registers matters only near 2^64.
  std::int64_t count() const {
    if (registers_.empty()) return std::ssize(hashes_);
    std::array<double, 65> histogram{};
    for (const char rank : registers_) ++histogram[static_cast<unsigned char>(rank)];
    const auto size = static_cast<double>(registers_.size());
    double sum = 0;
    for (std::size_t rank = histogram.size() - 1; rank > 0; --rank) sum = (sum + histogram[rank]) / 2;
    sum += histogram[0];
    double power = histogram[0] / size;
    for (int step = 0; step < 64; ++step) {
      power *= power;
      sum += size * std::ldexp(power, step);
    }
    return std::llround(size * size / (2 * std::numbers::ln2 * sum));
  }

  std::size_t bytes() const { return hashes_.capacity() * sizeof(std::uint64_t) + registers_.capacity(); }

 private:
  static constexpr std::size_t most_hashes = (std::size_t{1} << least_precision) / sizeof(std::uint64_t);

  void make_registers(int precision) {
    registers_.resize(std::size_t{1} << precision);
    for (const std::uint64_t hash : std::exchange(hashes_, {})) add(hash, precision);
  }

  std::vector<std::uint64_t> hashes_;
  std::vector<char> registers_;
};

class SketchAccumulator final : public Accumulator {
 public:
  explicit SketchAccumulator(int precision) : precision_(precision) {}

  void add(Rows groups, std::size_t count, std::span<const Vector> arguments) override {
    change(groups, count, arguments[0],
           [&](Sketch& sketch, const Value& value) { sketch.add(hash_of(value), precision_); });
  }

  void merge(Rows groups, std::size_t count, const Vector& states) override {
    change(groups, count, states,
           [&](Sketch& sketch, const Value& state) { sketch.merge(state.as_string(), precision_); });
  }

  Vector state() override {
    VectorWriter<std::string_view> out(sketches_.size());
    for (std::size_t group = 0; group < sketches_.size(); ++group)
      out[group] = out.arena().copy(sketches_[group].state());
    return out.finish();
  }

  Vector finish() override {
    VectorWriter<std::int64_t> out(sketches_.size());
    std::ranges::transform(sketches_, out.cells(), &Sketch::count);
    return out.finish();
  }

  std::size_t bytes() const override { return sketches_.capacity() * sizeof(Sketch) + held_bytes_; }

 private:
  void change(Rows groups, std::size_t count, const Vector& values, auto take) {
    sketches_.resize(count);
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (values.is_null(row)) continue;
      Sketch& sketch = sketches_[groups[row]];
      held_bytes_ -= sketch.bytes();
      take(sketch, values.borrow(row));
      held_bytes_ += sketch.bytes();
    }
  }

  int precision_;
  std::vector<Sketch> sketches_;
  std::size_t held_bytes_ = 0;
};

int precision_for(const SqlArgument& argument) {
  const double error = required_constant(argument, Id::double_precision, "the relative error").as_double();
  if (std::isnan(error) || error < 0.0003 || error > 0.39) {
    throw Error(Code::script, "the relative error must be from 0.0003 to 0.39, not {}", error);
  }
  return std::clamp(static_cast<int>(std::ceil(2 * std::log2(1.04 / error))), least_precision, greatest_precision);
}

Resolved resolve_sketch(SqlArguments arguments) {
  if (!has_order(arguments[0].type)) return std::nullopt;
  const int precision = arguments.size() > 1 ? precision_for(arguments[1]) : least_precision;
  return Signature{types_of(arguments),
                   std::make_shared<const AggregateFunction>(
                       "", Type::of(Id::bigint, false), Kind::string, AggregateFunction::Meaning::other,
                       [=] { return std::make_unique<SketchAccumulator>(precision); })};
}

}  // namespace

void add_sql_sketches(Registry& registry) {
  add_aggregate(registry, {"approx_count_distinct"},
                "approx_count_distinct(x[, relative_error]): the number of different values. It is exact below 2,048, "
                "and beyond has a standard error of 0.8%, or of less if asked.",
                {"approx_count_distinct(x) FROM VALUES (4), (1), (4), (NULL) AS t(x)", "2"},
                taking(1, 2, resolve_sketch));
}

}  // namespace galley
