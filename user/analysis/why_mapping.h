/* SPDX-License-Identifier: MIT */
/* Where a mapping goes in a `why` tree. */
#pragma once

#include "model/snapshot.h"

/* A mapping does not say in which lines its pages lie, so this goes by its type. */
enum line mapping_likely_line(const struct mapping *mapping);

/* Whether some may lie in another: a file's pages become anonymous when they are copied. */
bool mapping_spans_lines(const struct mapping *mapping);

/* The name of what it maps. */
const char *mapping_object(const struct mapping *mapping);
