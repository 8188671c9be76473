#pragma once

#include "optimizer/memo.h"
#include "optimizer/rule.h"

// Work that a source can do in place of the engine.
namespace galley {

/// Limits and aggregations. They are applied once, when the scans have their tests and no more columns than they need.
Rules source_rules();

/// Offers the scan in the order that is wanted, if its source has that.
void ordered_scan(const Demand& demand, std::vector<Candidate>& candidates);

/// That in which the scan gives its rows, and what it costs for each.
Order order_of(const op::Scan& scan);
double cost_of_order(const op::Scan& scan);

}  // namespace galley
