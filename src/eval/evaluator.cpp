#include "eval/evaluator.h"

#include "base/error.h"

namespace galley {

Evaluator::Evaluator(ExprPtr expr, const Places& places) : expr_(std::move(expr)) {
  if (expr_->is_column()) {
    require(places.contains(expr_->column), "an expression reads a column that is not there");
    place_ = places.at(expr_->column);
  } else if (expr_->is_call()) {
    kernel_ = expr_->function->make_kernel();
    arguments_.reserve(expr_->arguments.size());
    for (const ExprPtr& argument : expr_->arguments) arguments_.emplace_back(argument, places);
  }
}

void Evaluator::seed(std::uint64_t run_seed, std::uint64_t piece) {
  if (!expr_->is_random) return;
  random_ = Random(run_seed + expr_->salt, piece);
  for (Evaluator& argument : arguments_) argument.seed(run_seed, piece);
}

Vector Evaluator::run(const Batch& batch) {
  if (expr_->is_column()) return batch.columns[place_];
  if (expr_->is_constant()) {
    if (repeated_.size() < batch.rows) {
      repeated_ = Vector::repeating(expr_->type.kind, expr_->value, std::bit_ceil(batch.rows));
    }
    return repeated_.slice(0, batch.rows);
  }
  std::vector<Vector> arguments;
  arguments.reserve(arguments_.size());
  for (Evaluator& argument : arguments_) arguments.push_back(argument.run(batch));
  try {
    return kernel_->run(arguments, batch.rows, random_);
  } catch (Error& error) {
    if (error.row()) error.in(batch.place_of(*error.row()));
    error.at(expr_->span).on_row(std::nullopt);
    throw;
  }
}

Value Evaluator::call(std::span<const Value> row) {
  if (expr_->is_column()) return row[place_];
  if (expr_->is_constant()) return expr_->value;
  std::vector<Value> arguments;
  arguments.reserve(arguments_.size());
  for (Evaluator& argument : arguments_) arguments.push_back(argument.call(row));
  try {
    return kernel_->call(arguments, random_);
  } catch (Error& error) {
    error.at(expr_->span);
    throw;
  }
}

Evaluator::Places places_by_id(const std::vector<Column>& columns) {
  Evaluator::Places places;
  for (std::size_t place = 0; place < columns.size(); ++place) places[columns[place].id] = place;
  return places;
}

Value evaluate(const ExprPtr& expr, std::uint64_t run_seed) {
  Evaluator evaluator(expr, {});
  evaluator.seed(run_seed, 0);
  return evaluator.call({});
}

}  // namespace galley
