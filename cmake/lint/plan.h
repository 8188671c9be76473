#pragma once

#include "plan/node.h"
#include "spi.h"
