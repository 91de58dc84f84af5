/* SPDX-License-Identifier: MIT */
/* A pool of strings, each stored once and always valid UTF-8. Equal strings share a pointer. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/log.h"

/* Longer names are cut. */
#define NAME_MAX_BYTES 8192

/* Empty when zeroed. */
struct names {
	struct pooled_name *table;
	size_t bytes;
	bool exhausted; /* an allocation failed; check once, when the pool is filled */
};

/* Returns NULL for NULL, and "" after setting `exhausted` if there is no memory. */
const char *names_add(struct names *names, const char *raw);
PRINTF_LIKE(2) const char *names_format(struct names *names, const char *format, ...);
__attribute__((format(printf, 2, 0))) const char *names_vformat(struct names *names,
								const char *format, va_list args);
void names_free(struct names *names);
