/* SPDX-License-Identifier: MIT */
/* The lines of /proc/PID/mountinfo. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The strings lie in the line. */
struct mount_line {
	dev_t device;
	const char *top; /* the folder of the file system that is mounted */
	const char *directory;
	const char *type;
	char *options; /* of the super block */
};

/* Cuts `line`. False if it is not such a line. */
bool mountinfo_parse(char *line, struct mount_line *out);
