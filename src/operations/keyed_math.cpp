// keyedMath: any number of statistics for each key, in one aggregation.
#include <map>

#include "base/error.h"
#include "data/value_text.h"
#include "functions/aggregates.h"
#include "functions/operators.h"
#include "functions/statistics.h"
#include "operations/grouping.h"
#include "operations/readings.h"

namespace galley {
namespace {

using kernels::Chain;

/// Gathers the calls of the aggregation, and says how each result follows from them.
class KeyedMath {
 public:
  KeyedMath(Stream& stream, const Operation::Call& call) : stream_(stream), call_(call) {}

  void apply() {
    std::vector<NamedExpr> results;
    for (const std::string& name : call_.options.list("calc_results")) results.push_back({name, result(name)});
    if (minds_neighbours_ && !stream_.in_partition_order) stream_.order_by_partition();
    stream_.apply(arguments_);
    stream_.aggregate({stream_.key}, calls_);
    set_groups(stream_, stream_.key, stream_.partitions, results);
  }

 private:
  ExprPtr result(const std::string& name) {
    const Column x = number(attribute_name(call_, "source_attr_" + name));
    const std::string function = text_of(call_.options.required("calc_function_" + name));
    const std::string option = "calc_const_" + name;
    const std::optional<double> c =
        call_.options.has(option) ? std::optional(call_.options.real(option)) : std::nullopt;
    if (function == "SUM") return reference(add(kernels::chained(Chain::add, c.value_or(0)), x));
    if (function == "SUBTRACT") return reference(add(kernels::chained(Chain::subtract, c.value_or(0)), x));
    if (function == "MUL") return reference(add(kernels::chained(Chain::multiply, c.value_or(1)), x));
    if (function == "DIV") return reference(add(kernels::chained(Chain::divide, c.value_or(1)), x));
    if (function == "AVERAGE") return average(x, c.value_or(0));
    if (function == "POWERMEAN") return power_mean(x, call_.options.real(option));
    if (function == "RMS") return power_mean(x, 2);
    if (function == "MIN") return reference(add(kernels::least_double(c), x));
    if (function == "MAX") return reference(add(kernels::greatest_double(c), x));
    if (function == "EQUALITY") {
      minds_neighbours_ |= c.has_value();
      return reference(add(kernels::equality(c), x));
    }
    const double fraction = function == "MEDIAN" ? 0.5 : call_.options.real(option);
    if (fraction > 0 && fraction < 1) return reference(add(kernels::quantile(fraction), x));
    throw Error(Code::script, "@{} of keyedMath must be above 0 and below 1 for QUANTILE, not {}", option,
                shown(Value(fraction)))
        .at(call_.span);
  }

  ExprPtr average(const Column& x, double start) {
    if (!count_) {
      count_ = new_column("count", kernels::count_rows()->result);
      calls_.push_back({*count_, kernels::count_rows()});
    }
    return quotient(add(kernels::chained(Chain::add, start), x), *count_);
  }

  ExprPtr power_mean(const Column& x, double exponent) {
    const ExprPtr raised = exponent == 2 ? call(kernels::arithmetic(kernels::Arithmetic::multiply, Kind::float64),
                                                {reference(x), reference(x)})
                                         : call(kernels::power(), {reference(x), constant(Value(exponent))});
    return call(kernels::power(), {average(argument("power", raised), 0), constant(Value(1 / exponent))});
  }

  Column number(const std::string& attribute) {
    const auto [known, is_new] = numbers_.try_emplace(attribute);
    if (is_new) known->second = argument(attribute, number_in(stream_, attribute, call_.span));
    return known->second;
  }

  Column argument(const std::string& name, const ExprPtr& value) {
    return arguments_.definitions.emplace_back(new_column(name, value->type), value).column;
  }

  Column add(const AggregatePtr& function, const Column& x) {
    calls_.push_back({new_column(function->name, function->result), function, {x.id}});
    return calls_.back().column;
  }

  Stream& stream_;
  const Operation::Call& call_;
  std::map<std::string, Column> numbers_;
  op::Project arguments_;
  std::vector<op::Aggregate::Call> calls_;
  std::optional<Column> count_;
  bool minds_neighbours_ = false;
};

}  // namespace

void add_keyed_math(Operations& operations) {
  using enum OptionSpec::Takes;
  add_all(
      operations,
      {{.name = "keyedMath",
        .doc = "Gives one record for each key, with a Double for each name in `calc_results`. A key's values are "
               "combined in the order of the input.",
        .use = Operation::Use::call,
        .takes = attributed_types(),
        .options =
            {{.name = "calc_results", .takes = list, .doc = "The names of the results.", .mandatory = true},
             {.name = "source_attr_", .doc = "The attribute that a result is computed from.", .prefix = true},
             {.name = "calc_function_",
              .takes = choice,
              .doc = "How a result is computed. EQUALITY is 1.0 if all values are the same, else 0.0. A quantile is "
                     "the sorted value at that share of the count, for an even count averaged with the one before.",
              .prefix = true,
              .choices = {"SUM", "SUBTRACT", "MUL", "DIV", "AVERAGE", "POWERMEAN", "RMS", "MIN", "MAX", "EQUALITY",
                          "QUANTILE", "MEDIAN"}},
             {.name = "calc_const_",
              .takes = real,
              .doc = "What SUM, SUBTRACT, MUL, DIV and the sum of AVERAGE start from; a floor for MIN and a ceiling "
                     "for MAX; the least difference between neighbours that EQUALITY minds. POWERMEAN needs it as its "
                     "power, and QUANTILE as its share, above 0 and below 1.",
              .prefix = true}},
        .apply = [](Stream& stream, const Operation::Call& call) { KeyedMath(stream, call).apply(); }}});
}

}  // namespace galley
