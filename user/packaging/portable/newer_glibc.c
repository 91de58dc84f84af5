// SPDX-License-Identifier: MIT
/*
 * What this machine's static libraries want of a glibc newer than 2.34. Only the portable program
 * links these, and so takes none of them from the other machine's glibc.
 */
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

/* glibc 2.36; libevent calls them. */
void arc4random_buf(void *buffer, size_t bytes)
{
	for (size_t done = 0; done < bytes;) {
		const ssize_t got = getrandom((char *)buffer + done, bytes - done, 0);

		if (got < 0 && errno != EINTR)
			abort();
		done += got > 0 ? got : 0;
	}
}

uint32_t arc4random(void)
{
	uint32_t number;

	arc4random_buf(&number, sizeof(number));
	return number;
}

/* glibc 2.38 */
size_t strlcpy(char *to, const char *from, size_t room)
{
	const size_t length = strlen(from);

	if (room)
		*(char *)mempcpy(to, from, MIN(length, room - 1)) = '\0';
	return length;
}

/* glibc 2.38 gave fmod() a new version, and left fmodl(), which is as exact. */
long double wide_fmod(long double x, long double y) __asm__("fmodl");
double portable_fmod(double x, double y) __asm__("fmod");

double portable_fmod(double x, double y)
{
	return (double)wide_fmod(x, y);
}

/* glibc 2.38's headers turn these into calls of C23's versions, which also read "0b101". */
#define BEFORE_C23_NUMBER(type, name)                                                              \
	type old_##name(const char *text, char **end, int base) __asm__(#name);                    \
	type new_##name(const char *text, char **end, int base) __asm__("__isoc23_" #name);        \
	type new_##name(const char *text, char **end, int base)                                    \
	{                                                                                          \
		return old_##name(text, end, base);                                                \
	}

#define BEFORE_C23_SCAN(source_type, name)                                                         \
	int old_##name(source_type source, const char *format,                                     \
		       va_list args) __asm__("__isoc99_v" #name);                                  \
	int new_##name(source_type source, const char *format, ...) __asm__("__isoc23_" #name);    \
	int new_##name(source_type source, const char *format, ...)                                \
	{                                                                                          \
		va_list args;                                                                      \
		int count;                                                                         \
                                                                                                   \
		va_start(args, format);                                                            \
		count = old_##name(source, format, args);                                          \
		va_end(args);                                                                      \
		return count;                                                                      \
	}

BEFORE_C23_NUMBER(long, strtol)
BEFORE_C23_NUMBER(long long, strtoll)
BEFORE_C23_NUMBER(unsigned long, strtoul)
BEFORE_C23_NUMBER(unsigned long long, strtoull)
BEFORE_C23_SCAN(const char *, sscanf)
BEFORE_C23_SCAN(FILE *, fscanf)
