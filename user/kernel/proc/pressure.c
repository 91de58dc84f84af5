// SPDX-License-Identifier: MIT
/* Parses lines such as "some avg10=1.25 avg60=0.40 avg300=0.08 total=91234". */
#include "kernel/proc/pressure.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/value.h"
#include "kernel/proc/textfile.h"

#define FILE_BYTES 256

/* The kernel always writes two decimals. strtod() would follow the locale. */
static double parse_average(const char *text, const char *start)
{
	const char *found = strstr(text, start);
	long whole, hundredths;
	char *point, *end;

	if (!found)
		return UNKNOWN_PERCENT;
	found += strlen(start);
	whole = strtol(found, &point, 10);
	if (point == found || *point != '.')
		return UNKNOWN_PERCENT;
	hundredths = strtol(point + 1, &end, 10);
	if (end != point + 3 || whole < 0 || whole > 100 || hundredths < 0)
		return UNKNOWN_PERCENT;
	return (double)(whole * 100 + hundredths) / 100;
}

struct pressure pressure_parse(const char *text)
{
	const char *total = strstr(text, "total=");
	const int64_t total_us = total ? strtoll(total + strlen("total="), NULL, 10) : UNKNOWN;

	return (struct pressure){
		.some_percent = parse_average(text, "some avg10="),
		.full_percent = parse_average(text, "full avg10="),
		.some_total_us = value_is_figure(total_us) ? total_us : UNKNOWN,
	};
}

struct pressure pressure_read(const char *proc)
{
	char path[PATH_MAX], text[FILE_BYTES] = "";
	AUTO(fd_close) int fd = -1;

	(void)snprintf(path, sizeof(path), "%s/pressure/memory", proc);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	return pressure_parse(fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 ? text : "");
}
