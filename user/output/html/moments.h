/* SPDX-License-Identifier: MIT */
/* The snapshots that a click on the timeline can open, as data for the script. */
#pragma once

#include <stdio.h>

#include "analysis/history.h"

void html_write_moments(FILE *out, const struct history *history);
