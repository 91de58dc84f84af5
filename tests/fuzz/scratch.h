/* SPDX-License-Identifier: MIT */
/* The one folder that targets write to. It goes when the program ends, and stays after a crash. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

struct scratch_path {
	char text[PATH_MAX];
};

struct scratch_path scratch_path(const char *name);

/* These also make the folders above the file. */
bool scratch_try_write(const char *name, const void *data, size_t bytes);
struct scratch_path scratch_write(const char *name, const void *data, size_t bytes);
struct scratch_path scratch_copy(const char *name, const char *from);

/* A file, or a folder with all in it. It need not exist. */
void scratch_remove(const char *name);

/* Any file's contents and a zero, to be freed. `bytes` may be NULL. */
char *file_contents(const char *path, size_t *bytes);
