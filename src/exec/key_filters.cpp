#include "exec/key_filters.h"

#include <algorithm>
#include <bit>

#include "exec/key_ranges.h"
#include "optimizer/ranges.h"
#include "plan/number_uses.h"

namespace galley {
namespace {

/// The values of a key on a build side, and maybe a few more: a bitmap of integers, or else a Bloom filter in which
/// each value has three bits of one word.
class KeySet {
 public:
  /// The bytes that one would take.
  static std::size_t bytes_for(const KeyRange& range, std::size_t rows) {
    return sizeof(std::uint64_t) *
           (is_bitmap(range, rows) ? (range.span() + 1) / 64 + 1 : std::bit_ceil(rows / 4 + 512));
  }

  KeySet(const BuildRows& build, std::size_t key, bool passes_null)
      : range_(build.range(key)),
        is_bitmap_(is_bitmap(range_, build.rows())),
        passes_null_(passes_null),
        words_(bytes_for(range_, build.rows()) / sizeof(std::uint64_t)) {
    build.for_each_key(key, [&](const Vector& values) {
      for_each_bits(values, [&](std::size_t row, std::size_t word, std::uint64_t bits) {
        if (!values.validity() || values.validity()[row]) words_[word] |= bits;
      });
    });
  }

  Vector test(const Vector& values) const {
    VectorWriter<bool> out(values.size());
    bool* __restrict const passes = out.cells();
    for_each_bits(values, [passes, words = words_.data()](std::size_t row, std::size_t word, std::uint64_t bits) {
      passes[row] = (words[word] & bits) == bits;
    });
    if (const bool* const valid = values.validity()) {
      for (std::size_t row = 0; row < values.size(); ++row) passes[row] = valid[row] ? passes[row] : passes_null_;
    }
    return out.finish();
  }

 private:
  static bool is_bitmap(const KeyRange& range, std::size_t rows) {
    return range.has_bounds() && range.span() < std::clamp<std::uint64_t>(1 << 23, 64 * rows, (1 << 17) * rows);
  }

  /// Calls `visit` with each row, its word and its bits there.
  void for_each_bits(const Vector& values, auto visit) const {
    const std::size_t size = values.size();
    const auto in_bitmap = [&](const auto* cells) {
      const auto least = static_cast<std::uint64_t>(range_.least);
      const std::uint64_t outside = range_.span() + 1;
      for (std::size_t row = 0; row < size; ++row) {
        const std::uint64_t offset = std::min(static_cast<std::uint64_t>(cells[row]) - least, outside);
        visit(row, offset / 64, std::uint64_t{1} << offset % 64);
      }
    };
    if (is_bitmap_) {
      return values.kind() == Kind::int32 ? in_bitmap(values.cells<std::int32_t>())
                                          : in_bitmap(values.cells<std::int64_t>());
    }
    const Keys keys = Keys::of({&values, 1});
    const std::uint64_t* const hashes = keys.hashes();
    for (std::size_t row = 0, mask = words_.size() - 1; row < size; ++row) {
      const auto bit = [hash = hashes[row]](int shift) { return std::uint64_t{1} << (hash >> shift) % 64; };
      visit(row, hashes[row] & mask, bit(58) | bit(46) | bit(34));
    }
  }

  KeyRange range_;
  bool is_bitmap_;
  bool passes_null_;
  std::vector<std::uint64_t> words_;
};

class KeyTest final : public RowTest {
 public:
  KeyTest(std::shared_ptr<const KeySet> keys, bool may_rest) : keys_(std::move(keys)), may_rest_(may_rest) {}

  Vector test(std::span<const Vector> fields, std::size_t rows) override {
    if (resting_ > 0) {
      resting_ -= std::min(resting_, rows);
      if (all_pass_.size() < rows) all_pass_ = Vector::repeating(Kind::boolean, Value(true), rows);
      return all_pass_.slice(0, rows);
    }
    Vector passes = keys_->test(fields.front());
    if (may_rest_) weigh(passes);
    return passes;
  }

 private:
  static constexpr std::size_t trial_rows = 1 << 13;

  /// A test that drops little rests for a while. It is tried again, as the input can be in order of the key.
  void weigh(const Vector& passes) {
    std::uint32_t passing = 0;
    for (const std::uint8_t cell : std::span(passes.cells<std::uint8_t>(), passes.size())) passing += cell;
    passed_ += passing;
    tested_ += passes.size();
    if (tested_ < trial_rows) return;
    if (passed_ > tested_ / 4 * 3) resting_ = 16 * trial_rows;
    passed_ = tested_ = 0;
  }

  std::shared_ptr<const KeySet> keys_;
  bool may_rest_;
  std::size_t tested_ = 0, passed_ = 0, resting_ = 0;
  Vector all_pass_;
};

/// A column of a node, whose rows a join further up will drop unless it has one of certain values.
struct Trail {
  const Node* node;
  ColumnId column;
  /// Whether the rows that are dropped early can shift where the sums of other rows are split. Which those are must
  /// then not depend on timing.
  bool shifts_rows = false;
  /// Whether a row that would not be there otherwise could do harm on its way up, or be kept.
  bool fears_extra_rows = false;
  /// From the key down, the expressions that make it of the column. Each reads one column, and cannot fail.
  std::vector<ExprPtr> conversions;
};

/// Follows a trail down to the scans that may drop those rows at once.
class Tracker {
 public:
  static std::vector<Trail> scans_on(const Trail& trail) {
    Tracker tracker;
    tracker.follow(trail);
    return std::move(tracker.scans_);
  }

 private:
  void follow(Trail trail) {
    bool is_random = false;
    with_expressions(trail.node->op, [&](const ExprPtr& expr) {
      is_random |= expr->is_random;
      trail.fears_extra_rows |= expr->may_fail;
      return expr;
    });
    if (!is_random) std::visit([&](const auto& op) { through(op, trail); }, trail.node->op);
  }

  /// Goes on if that input has the column.
  void into(Trail trail, std::size_t input, ColumnId column) {
    trail.node = trail.node->inputs[input].get();
    trail.column = column;
    if (std::ranges::contains(trail.node->columns, column, &Column::id)) follow(trail);
  }

  /// Into the input of an operator that regroups its rows.
  void into_shifting(Trail trail) {
    trail.shifts_rows = trail.fears_extra_rows = true;
    into(trail, 0, trail.column);
  }

  void through(const op::Scan& scan, const Trail& trail) {
    const bool is_dealt = std::ranges::contains(trail.node->columns, scan.partition.id, &Column::id);
    if (!is_dealt && !scan.limit && trail.column != scan.source_hash.id) scans_.push_back(trail);
  }

  void through(const op::Project& project, Trail trail) {
    ColumnId column = trail.column;
    for (auto definition = project.definitions.rbegin(); definition != project.definitions.rend(); ++definition) {
      if (definition->column.id != column) continue;
      ExprPtr expr = definition->expr;
      while (expr->means(Meaning::relabel)) expr = expr->arguments.front();
      ColumnSet read;
      add_columns_of(*expr, read);
      if (read.size() != 1 || expr->may_fail || has_number_use(*expr)) return;
      if (!expr->is_column()) trail.conversions.push_back(expr);
      column = *read.begin();
    }
    into(trail, 0, column);
  }

  void through(const op::Union& both, const Trail& trail) {
    const auto output = std::ranges::find(both.outputs, trail.column, [](const auto& made) { return made.column.id; });
    for (std::size_t input = 0; input < output->sources.size(); ++input) into(trail, input, output->sources[input]);
  }

  // A row that loses its partner can come out alone, with NULLs or a wrong mark. The join above drops it all the same.
  void through(const op::Join& join, Trail trail) {
    if (join.keeps_order || join.nearest) return;
    const bool is_single = join.kind == op::Join::Kind::left_single;
    trail.shifts_rows |= join.method == op::Join::Method::merge || join.is_lateral;
    const bool may_thin_left = !join.keeps_unmatched_right() || !trail.fears_extra_rows;
    const bool may_thin_right = !join.is_lateral && (!join.keeps_unmatched_left() || !trail.fears_extra_rows);
    Trail below = trail;
    below.fears_extra_rows |= is_single || join.is_lateral;
    if (may_thin_left) into(below, 0, trail.column);
    if (may_thin_right && !is_single) into(below, 1, trail.column);
    if (!may_thin_left || !may_thin_right) return;
    for (const op::Join::Key& key : join.keys) {
      if (key.nulls == op::Join::Key::Nulls::unknown) continue;
      if (key.left == trail.column) into(below, 1, key.right);
      if (key.right == trail.column && !is_single) into(below, 0, key.left);
    }
  }

  void through(const op::Aggregate& aggregate, const Trail& trail) {
    if (!aggregate.keeps_order && std::ranges::contains(aggregate.keys, trail.column)) into_shifting(trail);
  }

  void through(const op::Window& window, const Trail& trail) {
    if (std::ranges::contains(window.partition, trail.column)) into_shifting(trail);
  }

  void through(const op::Sort& sort, const Trail& trail) {
    if (!sort.limit) into_shifting(trail);
  }

  template <class Op>
  void through(const Op& /*op*/, const Trail& trail) {
    if constexpr (std::is_same_v<Op, op::Filter> || std::is_same_v<Op, op::Named> || std::is_same_v<Op, op::Sorted> ||
                  std::is_same_v<Op, op::Expand> || std::is_same_v<Op, op::Generate>) {
      Trail below = trail;
      below.fears_extra_rows |= std::is_same_v<Op, op::Generate>;
      into(std::move(below), 0, trail.column);
    }
  }

  std::vector<Trail> scans_;
};

/// Holds the values of the scan's field that lead to one of these keys.
ValueSet field_values(ValueSet values, const Trail& trail, const Column& field) {
  const bool passes_null = values.has_null();
  for (const ExprPtr& conversion : trail.conversions) {
    const Ranges ranges = ranges_where(conversion, values);
    if (ranges.is_empty) return {};
    if (ranges.columns.empty()) return ValueSet::all();
    values = ranges.columns.begin()->second;
    // A row that loses its partner in an outer join on the way must not get a key for that.
    if (values.has_null() && !passes_null) return ValueSet::all();
  }
  const Ranges ranges = ranges_where(reference(field), values);
  return ranges.columns.empty() ? ValueSet::all() : ranges.columns.begin()->second;
}

}  // namespace

KeyFilters::KeyFilters(Job& job, const JoinShape& shape, const BuildRows& build) : job_(job) {
  const op::Join& join = shape.join;
  if (!job.settings().optimize || join.keeps_order || shape.probe.keeps_unmatched() || shape.has_unknown_nulls())
    return;
  // A set operation has a key for each column, and each filter takes a search through the plan.
  constexpr std::size_t most_keys = 32;
  for (std::size_t key = 0; key < std::min(join.keys.size(), most_keys); ++key) {
    const Column& column = shape.probe.node.columns[shape.probe.keys[key]];
    const KeyRange& range = build.range(key);
    const bool passes_null = range.has_null && join.keys[key].nulls == op::Join::Key::Nulls::match;
    // Whether there is a filter must not depend on what memory happens to be free.
    const std::size_t most_bytes = std::max<std::size_t>(job.budget().limit() / 64, 1 << 16);
    if (column.type.kind == Kind::any) continue;
    const bool has_room = KeySet::bytes_for(range, build.rows()) <= most_bytes;
    const bool has_ranges = job.settings().pushes_down && column.type.kind != Kind::number;
    std::shared_ptr<const KeySet> keys;
    std::optional<ValueSet> values;
    for (const Trail& trail : Tracker::scans_on({&shape.probe.node, column.id, false, passes_null})) {
      const op::Scan& scan = *trail.node->as<op::Scan>();
      const auto field = std::ranges::find(scan.fields, trail.column, [](const auto& read) { return read.column.id; });
      Job::KeyFilter filter;
      if (has_room && trail.conversions.empty()) {
        if (!keys) keys = std::make_shared<const KeySet>(build, key, passes_null);
        filter.filter = {{field->place}, [keys, may_rest = !trail.shifts_rows && !trail.fears_extra_rows] {
                           return std::make_unique<KeyTest>(keys, may_rest);
                         }};
      }
      if (has_ranges) {
        if (!values) values = ranges_of_key(build, key, column.type.kind).with_null(passes_null);
        ValueSet own = field_values(*values, trail, field->column);
        if (!own.is_all()) filter.range = {field->place, std::move(own)};
      }
      job.key_filters(*trail.node).push_back(std::move(filter));
      scans_.push_back(trail.node);
    }
  }
}

KeyFilters::~KeyFilters() {
  for (const Node* scan : scans_) job_.key_filters(*scan).pop_back();
}

}  // namespace galley
