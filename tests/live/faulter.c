// SPDX-License-Identifier: MIT
/*
 * Faults known amounts of memory in from functions of known names, then exits.
 *   faulter two     96 and 32 MiB
 *   faulter held    the same between two lines of input, printing a line before each
 *   faulter ways    8 MiB in each way that memory comes, and in each way that it goes again
 *   faulter stacks  a page from each of 32,768 stacks
 *   faulter vast    96 MiB, then 65 GiB of the zero page, then 8 MiB, at falling addresses
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE ((size_t)4096)
#define MIB ((size_t)1 << 20)
#define HUGE_PAGE (2 * MIB)
#define PART (8 * MIB)
#define STACK_BITS 15

/* Inlined, so that the fault is the caller's own. */
static inline __attribute__((always_inline)) char *touch(char *memory, size_t bytes)
{
	for (size_t offset = 0; offset < bytes; offset += PAGE)
		memory[offset] = 1;
	return memory;
}

static char *map(size_t bytes, int flags)
{
	char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

/* The advice fails only where there are no huge pages, and then small ones do. */
static char *map_aligned(size_t bytes, int advice)
{
	char *memory = map(bytes + HUGE_PAGE, MAP_PRIVATE);

	memory += -(uintptr_t)memory % HUGE_PAGE;
	madvise(memory, bytes, advice);
	return memory;
}

static void touch_large(void)
{
	touch(map_aligned(96 * MIB, MADV_HUGEPAGE), 96 * MIB);
}

static void *touch_small(void *unused)
{
	touch(map_aligned(32 * MIB, MADV_NOHUGEPAGE), 32 * MIB);
	return unused;
}

static void touch_both(void)
{
	pthread_t thread;

	touch_large();
	if (pthread_create(&thread, NULL, touch_small, NULL) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

static void keep_shared(void)
{
	touch(map(PART, MAP_SHARED), PART);
}

static void keep_protected(void)
{
	mprotect(touch(map_aligned(PART, MADV_NOHUGEPAGE), PART), PART, PROT_NONE);
}

static void keep_half_of_huge(void)
{
	char *memory = touch(map_aligned(2 * PART, MADV_HUGEPAGE), 2 * PART);

	for (size_t offset = 0; offset < 2 * PART; offset += HUGE_PAGE)
		munmap(memory + offset, HUGE_PAGE / 2);
}

static void keep_read(void)
{
	if (read(open("/dev/zero", O_RDONLY), map_aligned(PART, MADV_NOHUGEPAGE), PART) != PART)
		err(1, "read");
}

static void keep_set(void)
{
	memset(map_aligned(PART, MADV_NOHUGEPAGE), 1, PART);
}

static void keep_populated(void)
{
	map(PART, MAP_PRIVATE | MAP_POPULATE | MAP_NORESERVE); /* so that it joins no neighbour */
}

static void drop_unmapped(void)
{
	munmap(touch(map_aligned(PART, MADV_HUGEPAGE), PART), PART);
}

/* Shared pages stay allocated, but are no longer the process's. */
static void drop_advised(char *memory)
{
	madvise(touch(memory, PART), PART, MADV_DONTNEED);
}

/* Each bit of `path` chooses one of two calls, and so one of two return addresses. */
static void branch(char *page, size_t path, int depth) /* NOLINT(misc-no-recursion) */
{
	if (!depth)
		*page = 1;
	else if (path & 1)
		branch(page, (path - 1) / 2, depth - 1);
	else
		branch(page, path / 2, depth - 1);
}

static void lay_out_vastly(void)
{
	const size_t vast = 65 * 1024 * MIB;
	char *memory = map(PART + vast + 96 * MIB, MAP_PRIVATE | MAP_NORESERVE);

	madvise(memory, PART + vast + 96 * MIB, MADV_NOHUGEPAGE);
	touch(memory + PART + vast, 96 * MIB);
	if (madvise(memory + PART, vast, MADV_POPULATE_READ))
		err(1, "madvise");
	touch(memory, PART);
}

static void await_line(void)
{
	if (puts("waiting") < 0 || fflush(stdout) || getchar() != '\n')
		errx(1, "no line came");
}

int main(int argc, char **argv)
{
	const char *mode = argc == 2 ? argv[1] : "";

	if (!strcmp(mode, "two")) {
		touch_both();
	} else if (!strcmp(mode, "held")) {
		await_line();
		touch_both();
		await_line();
	} else if (!strcmp(mode, "ways")) {
		drop_unmapped();
		drop_advised(map_aligned(PART, MADV_NOHUGEPAGE));
		drop_advised(map(PART, MAP_SHARED));
		keep_shared();
		keep_protected();
		keep_half_of_huge();
		keep_read();
		keep_set();
		keep_populated();
	} else if (!strcmp(mode, "stacks")) {
		char *memory = map_aligned(PAGE << STACK_BITS, MADV_NOHUGEPAGE);

		for (size_t path = 0; path < 1 << STACK_BITS; path++)
			branch(memory + path * PAGE, path, STACK_BITS);
	} else if (!strcmp(mode, "vast")) {
		lay_out_vastly();
	} else {
		errx(2, "usage: faulter two|held|ways|stacks|vast");
	}
	return 0;
}
