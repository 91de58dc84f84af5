/* SPDX-License-Identifier: MIT */
/* What memacct cannot see from inside a container, and the flag that would show it. */
#pragma once

/* Logs a line for each namespace and mount of the host that is missing. */
void confinement_warn(void);
