#pragma once

#include "translate/text_forms.h"

// The longer rewrites of `string_functions`.
namespace galley::translate::texts {

// text_parts.cpp
Value substring(Call& call);
Value left(Call& call);
Value right(Call& call);
Value pad(Call& call);
/// `trim`, `ltrim`, `rtrim` and `btrim`.
Value trim(Call& call);

// text_searches.cpp
Value instr(Call& call);
Value locate(Call& call);
Value split_part(Call& call);
Value find_in_set(Call& call);

// letter_cases.cpp
Value lower(Call& call);
Value upper(Call& call);
Value initcap(Call& call);

// edit_distances.cpp
Value levenshtein(Call& call);
Value damerau_levenshtein(Call& call);
Value jaro_similarity(Call& call);
Value jaro_winkler_similarity(Call& call);

}  // namespace galley::translate::texts
