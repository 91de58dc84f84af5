/* SPDX-License-Identifier: MIT */
/*
 * The C library's MIN() and MAX() evaluate an argument twice. These do so once, which matters for
 * a bound on what is read from a running kernel: a second read could give another value.
 */
#pragma once

#include <sys/param.h>

#undef MIN
#undef MAX

#define CHOOSE_BY(comparison, a, b)                                                                \
	({                                                                                         \
		const __typeof__(1 ? (a) : (b)) one_ = (a), other_ = (b);                          \
		one_ comparison other_ ? one_ : other_;                                            \
	})

#define MIN(a, b) CHOOSE_BY(<, a, b)
#define MAX(a, b) CHOOSE_BY(>, a, b)
