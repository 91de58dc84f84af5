/* SPDX-License-Identifier: MIT */
/* The report in each format. Each returns 0 or -ENOMEM; write errors stay in the stream. */
#pragma once

#include <stdio.h>

#include "model/view.h"

int report_write_json(FILE *out, const struct view *view);
