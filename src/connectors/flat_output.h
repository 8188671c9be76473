#pragma once

#include <string>
#include <vector>

#include "formats/codec.h"
#include "spi/options.h"

// What the writers of typed text have in common.
namespace galley {

/// `codec`, `compression`, `overwrite` and those for S3, after the format's own.
std::vector<OptionSpec> with_output_options(std::vector<OptionSpec> options);

Codec codec_of(const Options& options);

/// Makes the lines from `start` on valid UTF-8. It is an error if they hold bytes that are no text.
void make_well_formed(std::string& text, std::size_t start);

}  // namespace galley
