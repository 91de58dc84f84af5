/* SPDX-License-Identifier: MIT */
/* What a reader would get wrong about a process from its sizes alone. */
#pragma once

#include "base/names.h"
#include "model/process.h"

/* Such as "230 MiB lazily freed", if that is a large part of it; otherwise NULL. */
const char *process_note(struct names *names, const struct process *process);
