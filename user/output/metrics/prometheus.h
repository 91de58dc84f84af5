/* SPDX-License-Identifier: MIT */
/* The metrics in Prometheus's text format. */
#pragma once

#include <stdio.h>

#include "model/snapshot.h"

#define PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Returns 0 or -ENOMEM; write errors stay in the stream. */
int prometheus_write(FILE *out, const struct snapshot *snapshot);
