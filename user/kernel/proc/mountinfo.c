// SPDX-License-Identifier: MIT
/* Splits a line, and undoes the escapes in its paths. */
#include "kernel/proc/mountinfo.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

/* mountinfo writes spaces and their like as three octal digits. */
static char *unescape(char *path)
{
	char *to = path;

	for (const char *from = path; *from; to++) {
		if (from[0] == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0'));
			from += 4;
		} else {
			*to = *from++;
		}
	}
	*to = '\0';
	return path;
}

/* "ID PARENT DEVICE TOP DIRECTORY OPTIONS... - TYPE SOURCE SUPER_OPTIONS" */
bool mountinfo_parse(char *line, struct mount_line *out)
{
	enum {
		DEVICE = 2,
		TOP,
		DIRECTORY,
		FIELDS
	};
	char *tail = strstr(line, " - "), *fields[FIELDS], *colon;
	unsigned int major;

	if (!tail)
		return false;
	*tail = '\0';
	tail += strlen(" - ");
	out->type = strsep(&tail, " ");
	for (size_t i = 0; i < FIELDS; i++)
		if (!tail || !(fields[i] = strsep(&line, " ")))
			return false;
	major = strtoul(fields[DEVICE], &colon, 10);
	out->device = makedev(major, strtoul(colon + (*colon == ':'), NULL, 10));
	out->top = unescape(fields[TOP]);
	out->directory = unescape(fields[DIRECTORY]);
	out->options = strrchr(tail, ' ') ? strrchr(tail, ' ') + 1 : tail;
	return true;
}
