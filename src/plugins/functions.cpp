// A plug-in's aggregate, window and table functions.
#include "plugins/functions.h"

#include <numeric>

#include "plugins/row_gatherer.h"
#include "spi/scalar.h"
#include "spi/window_rows.h"

namespace galley {
namespace {

struct Aggregate {
  std::string owner;
  plugin::detail::AggregateCode code;
  std::vector<Parameter> parameters;
};

class PluginAccumulator final : public Accumulator {
 public:
  explicit PluginAccumulator(std::shared_ptr<const Aggregate> aggregate)
      : aggregate_(std::move(aggregate)), groups_(aggregate_->code.make_groups()) {}

  void add(Rows groups, std::size_t count, std::span<const Vector> arguments) override {
    const auto called = scalar_detail::rows_to_call(aggregate_->parameters, arguments, groups.size());
    change(count, [&] { groups_->add(groups, cells_of(arguments).data(), called.get()); });
  }

  void merge(Rows groups, std::size_t count, const Vector& states) override {
    change(count, [&] { groups_->merge(groups, cells_of(states)); });
  }

  Vector state() override { return for_each_group(plugin::Type::binary, &plugin::detail::Groups::state); }
  Vector finish() override { return for_each_group(aggregate_->code.result, &plugin::detail::Groups::finish); }
  std::size_t bytes() const override { return groups_->bytes(); }

 private:
  void change(std::size_t count, const auto& step) {
    guarded(aggregate_->owner, [&] {
      groups_->resize(count_ = count);
      step();
    });
  }

  Vector for_each_group(plugin::Type type, auto step) const {
    ResultVector results(type, count_);
    guarded(aggregate_->owner, [&] { std::invoke(step, *groups_, results); });
    return results.finish(count_);
  }

  std::shared_ptr<const Aggregate> aggregate_;
  std::unique_ptr<plugin::detail::Groups> groups_;
  std::size_t count_ = 0;
};

struct Window {
  std::string owner;
  plugin::detail::WindowCode code;

  Vector operator()(WindowRows& rows) const {
    const std::uint32_t end = rows.first + rows.count;
    const auto end_of_partition = [&](std::uint32_t row) { return rows.partition_end[row - rows.first]; };
    std::vector<Vector> pieces;
    for (std::uint32_t row = rows.first; row < end; row += pieces.back().size()) {
      std::vector cuts{rows.partition_begin[row - rows.first], end_of_partition(row)};
      const auto compute = [&] { return of_partitions(rows, cuts); };
      if (cuts[0] < rows.first || cuts[1] > end) {
        pieces.push_back(rows.once(cuts[0], compute).slice(row - cuts[0], std::min(cuts[1], end) - row));
        continue;
      }
      while (cuts.back() < end && end_of_partition(cuts.back()) <= end) cuts.push_back(end_of_partition(cuts.back()));
      pieces.push_back(compute());
    }
    return pieces.empty() ? ResultVector(code.result, 0).finish(0) : concatenate(pieces);
  }

  /// `cuts` are the beginnings of adjacent partitions, and the end of the last.
  Vector of_partitions(WindowRows& rows, Rows cuts) const {
    std::vector<std::uint32_t> all(cuts.back() - cuts.front());
    std::ranges::iota(all, cuts.front());
    std::vector<Vector> arguments;
    arguments.reserve(code.parameters.size());
    for (std::size_t i = 0; i < code.parameters.size(); ++i) arguments.push_back(rows.values(i, all));
    ResultVector results(code.result, all.size());
    for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
      const std::size_t first = cuts[i] - cuts.front();
      const std::size_t count = cuts[i + 1] - cuts[i];
      const std::size_t made =
          guarded(owner, [&] { return code.compute(cells_of(arguments, first).data(), count, results, first); });
      if (made != count) throw Error(Code::data, "{} gave {} result(s) for {} row(s)", owner, made, count);
    }
    return results.finish(all.size());
  }
};

}  // namespace

AggregatePtr aggregate_function(const std::string& owner, const plugin::Aggregate& declared,
                                plugin::detail::AggregateCode code) {
  using Meaning = AggregateFunction::Meaning;
  std::vector<Parameter> parameters = parameters_of(code.parameters);
  const auto aggregate = std::make_shared<const Aggregate>(owner, std::move(code), std::move(parameters));
  return std::make_shared<const AggregateFunction>(
      AggregateFunction{.name = declared.name,
                        .result = Type::of(sql_type_of(aggregate->code.result)),
                        .state = Kind::string,
                        .meaning = declared.ignores_order ? Meaning::other : Meaning::ordered,
                        .make_accumulator = [aggregate] { return std::make_unique<PluginAccumulator>(aggregate); }});
}

WindowPtr window_function(const std::string& owner, plugin::detail::WindowCode code) {
  const auto window = std::make_shared<const Window>(owner, std::move(code));
  return std::make_shared<const WindowFunction>(
      WindowFunction{.result = Type::of(sql_type_of(window->code.result)),
                     .compute = [window](WindowRows& rows) { return (*window)(rows); }});
}

TableFunctionPtr table_function(const std::string& owner, const plugin::TableFunction& declared,
                                plugin::detail::TableCode code) {
  if (declared.columns.empty()) throw Error(Code::usage, "{} has no columns", owner);
  const auto make_rows = [code = std::make_shared<const plugin::detail::TableCode>(std::move(code))](
                             std::span<const Vector> arguments, std::size_t row, plugin::Rows& rows) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (arguments[i].is_null(row) && !code->parameters[i].takes_null) return;
    }
    code->make_rows(cells_of(arguments, row).data(), rows);
  };
  return generator(owner, declared.name, declared.columns, make_rows);
}

TableFunctionPtr generator(const std::string& owner, std::string name, std::vector<plugin::Column> columns,
                           std::function<void(std::span<const Vector>, std::size_t, plugin::Rows&)> code) {
  TableFunction function{.name = std::move(name), .columns = fields_of(owner, columns)};
  function.run = [owner, columns = std::move(columns), code = std::move(code)](std::span<const Vector> arguments,
                                                                               std::size_t rows, std::size_t most_rows,
                                                                               const TableFunction::Emit& emit) {
    RowGatherer gatherer(owner, columns, most_rows, emit);
    for (std::uint32_t row = 0; row < rows; ++row) gatherer.call(row, [&] { code(arguments, row, gatherer); });
    gatherer.flush();
  };
  return std::make_shared<const TableFunction>(std::move(function));
}

}  // namespace galley
