#pragma once

#include "tdl/syntax.h"
#include "tdl/token_reader.h"

// The statements that make, change and write data sets. Each is read from after its first keyword up to its `;`.
namespace galley::tdl {

Statement::Node read_create(TokenReader& in);
Copy read_copy(TokenReader& in);
Alter read_alter(TokenReader& in);
/// `TRANSFORM ds name(…) …`, as ALTER was once spelt.
Alter read_older_alter(TokenReader& in);
Select read_select(TokenReader& in);
Query read_subquery(TokenReader& in);
Call read_call(TokenReader& in);
Analyze read_analyze(TokenReader& in);

/// `@name = e, …`
std::vector<Argument> read_arguments(TokenReader& in);
/// As many as there are, which may be none.
std::vector<AttributeList> read_attribute_lists(TokenReader& in);

}  // namespace galley::tdl
