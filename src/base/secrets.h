#pragma once

#include <string>
#include <string_view>

// Passwords and keys are known by where they stand, so they are found in a script that does not even parse:
// `@password='x'`, `secret_key 'x'`, `"password": "x"`, `postgresql://user:x@host`, `?password=x` and `;PWD=x`.
namespace galley {

/// With three stars for each secret.
std::string without_secrets(std::string_view text);

/// A part of `text`, with a star for each character of a secret. One may begin before the part, or end after it.
std::string with_secrets_starred(std::string_view text, std::string_view part);

}  // namespace galley
