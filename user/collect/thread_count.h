/* SPDX-License-Identifier: MIT */
/* How many threads a census of this machine has work for. */
#pragma once

#include "machine/counters.h"
#include "machine/geometry.h"

size_t threads_for(const struct counters *counters, const struct geometry *geometry);
