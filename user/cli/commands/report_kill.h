/* SPDX-License-Identifier: MIT */
/* `memacct --from FILE@oom` as text. */
#pragma once

#include "cli/options.h"

/* Returns 1, having written nothing, if that snapshot has no details of a kill. Errors are logged.
 */
int report_kill(const struct options *options);
