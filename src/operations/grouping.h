#pragma once

#include "operations/operation.h"

// The steps that the statistical operations are made of. Between them only a stream's plan means anything.
namespace galley {

/// Every type but PlainText.
std::vector<RecordType> attributed_types();

/// Leaves a row for each group, and gives the column of the function's result.
Column reduce(Stream& stream, const std::vector<Column>& keys, const AggregatePtr& function,
              const std::vector<Column>& arguments = {});
/// The same with the number of rows.
Column count_groups(Stream& stream, const std::vector<Column>& keys);

/// Of two numbers, as Doubles.
ExprPtr quotient(const Column& dividend, const Column& divisor);

/// Lets the plan be used twice, with its work done once.
void share(Stream& stream);

/// Adds to each row the `wanted` columns of the row of `table` that has the same value as its key, and drops the rows
/// that have none. The others keep their order.
void look_up(Stream& stream, const Column& key, Stream table, const Column& table_key,
             const std::vector<Column>& wanted);
/// The same from a table of one row.
void attach(Stream& stream, const Stream& table, const std::vector<Column>& wanted);

/// Makes the rows Columnar records of these attributes, placed by `key`.
void set_groups(Stream& stream, const Column& key, std::int32_t partitions, const std::vector<NamedExpr>& results);

}  // namespace galley
