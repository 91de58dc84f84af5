/* SPDX-License-Identifier: MIT */
/* Writes a command's result to where -o says, in the style of that place. */
#pragma once

#include "cli/options.h"
#include "output/format/style.h"

/* Returns 0 or an error that it has not logged; write errors stay in the stream. */
typedef int (*result_writer)(FILE *out, const struct style *style, const void *result,
			     const struct options *options);

/* Every error is logged. */
int write_result(const struct options *options, result_writer write, const void *result);
