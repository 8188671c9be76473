#pragma once

#include "tdl/syntax.h"
#include "tdl/token_reader.h"

namespace galley::tdl {

/// What may come after an expression and yet looks like more of it.
enum class Follower {
  none,
  adapter,  ///< In COPY.
  change,   ///< In ALTER, where a transform may be next.
  percent,  ///< After LIMIT.
};

/// Whether an expression that may be left out is there.
bool at_expression(const TokenReader& in, Follower follower, std::size_t ahead = 0);

Expression read_expression(TokenReader& in, Follower follower = Follower::none);

/// Whether the next token can name an adapter, a transform, an operation or a procedure.
bool at_verb(const TokenReader& in);

/// Whether an attribute list begins here.
bool at_attributes(const TokenReader& in, std::size_t ahead = 0);

}  // namespace galley::tdl
