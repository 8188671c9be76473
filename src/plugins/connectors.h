#pragma once

#include "galley/connectors.h"
#include "spi/sink.h"

// A plug-in's adapters as ours. `owner` is what errors call one.
namespace galley {

InputAdapter input_adapter(const std::string& owner, const plugin::InputAdapter& declared);
OutputAdapter output_adapter(const std::string& owner, const plugin::FileOutputAdapter& declared);
OutputAdapter output_adapter(const std::string& owner, const plugin::OutputAdapter& declared);

}  // namespace galley
