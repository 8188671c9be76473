#pragma once

#include <functional>

#include "base/console.h"
#include "base/source.h"
#include "workbench/case_file.h"

namespace galley {

/// Runs a script with some more variables in a new session, with `folder` as its working directory. A failure is
/// thrown.
using RunScript = std::function<void(std::string_view script, const SourceText& variables, const std::string& folder,
                                     Console& console)>;

/// Runs the case in a temporary folder. If it fails, the only result is `error`, with all that it has said.
CaseResults run_case(const TestCase& test, const std::string& data_folder, const RunScript& run_script);

/// Why the results are not those that the case expects, or nothing.
std::string fault_of(const TestCase& test, const CaseResults& found);

/// What a case must expect to pass with these results. It is an error if a file of cases cannot hold that.
CaseResults recordable(CaseResults found);

}  // namespace galley
