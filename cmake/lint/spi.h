#pragma once

#include "data.h"
#include "spi/registry.h"
#include "spi/scalar.h"
