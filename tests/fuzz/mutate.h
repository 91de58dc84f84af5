/* SPDX-License-Identifier: MIT */
/* Changes that mostly keep an input well-formed, so that it reaches the code behind the parser. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Makes one change, the same for the same seed. Returns the new size, which is within `room`. */
size_t mutate(uint8_t *data, size_t bytes, size_t room, unsigned int seed);
