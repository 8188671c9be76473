#pragma once

#include <galley/plugin.h>

void add_ltsv(galley::plugin::Plugin& plugin);
void add_steps(galley::plugin::Plugin& plugin);
void add_pareto_front(galley::plugin::Plugin& plugin);
