/* SPDX-License-Identifier: MIT */
/* A temporary folder that stands in for /, with the files of /proc and /sys that a test writes. */
#pragma once

#include "testing.h"

#include "base/log.h"

/* The test's state is the folder's path. */
#define IN_FAKE_ROOT(test) cmocka_unit_test_setup_teardown(test, fake_root_make, fake_root_remove)

int fake_root_make(void **state);
int fake_root_remove(void **state);

/* Writes or replaces a file below the root, and makes the folders above it. */
PRINTF_LIKE(3) void fake_file(const char *root, const char *text, const char *path_format, ...);
