#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/lexer.h"
#include "sql/syntax.h"

// The comments of Impala, which are what the lexer has left between tokens.
namespace galley::translate {

/// All before the last token's end, written so that Spark reads each as a comment and no more.
std::vector<sql::Comment> comments_in(std::string_view text, const std::vector<sql::Token>& tokens);

/// The names, in upper case, in those comments of a gap that are hints: `/* +SHUFFLE, CLUSTERED */`.
std::vector<std::string> hints_in_comments(std::string_view gap);

/// A text of any number of lines as a comment.
std::string commented_out(std::string_view text);

}  // namespace galley::translate
