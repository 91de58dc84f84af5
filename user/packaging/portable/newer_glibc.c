// SPDX-License-Identifier: MIT
/*
 * What this machine's static libraries want of a glibc newer than 2.34. Only the portable program
 * links these, and so takes none of them from the other machine's glibc.
 */
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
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
