// SPDX-License-Identifier: MIT
/* Keeps 8 MiB from operator new, and lives through a std::bad_alloc. */
#include <cstdint>
#include <cstdlib>
#include <new>

static void *volatile kept;

int main()
{
	kept = ::operator new (std::size_t{ 8 } << 20);
	try {
		kept = ::operator new(SIZE_MAX / 4);
	} catch (const std::bad_alloc &) {
		return EXIT_SUCCESS;
	}
	return EXIT_FAILURE;
}
