#pragma once

#include "base.h"
#include "data/batch.h"
