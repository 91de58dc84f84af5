// SPDX-License-Identifier: MIT
/*
 * Faults known amounts of memory in from functions of known names, then exits.
 *   faulter two     96 and 32 MiB
 *   faulter held    the same between two lines of input, printing a line before each
 *   faulter ways    8 MiB in each way that memory comes, and in each way that it goes again
 *   faulter stacks  a page from each of 32,768 stacks
 *   faulter moved   32 MiB and every other page of 16 MiB, as `held`; then it asks for huge pages
 *   faulter odd     8 MiB each in a signal handler, in a realigned frame, and 100 calls deep
 *   faulter hinted  8 MiB, once NUMA balancing has taken access to its callers' frames away
 *   faulter guarded 8 MiB, while it keeps a caller's frame inaccessible with mprotect()
 *   faulter forked  32 MiB, and a child that shares them and adds 8 MiB; then it frees the 32
 *   faulter execs   8 MiB, which another task keeps mapped beyond an exec of `faulter reaps`
 *   faulter reaps   as `two`, once a child has ended
 *   faulter calls   8 MiB from each function of malloc's family, and 8 MiB that it frees
 *   faulter holes   64 MiB of small blocks, of which it frees all but each eighth
 *   faulter vast    96 MiB, then 65 GiB of the zero page, then 8 MiB, at falling addresses
 */
#include <err.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE ((size_t)4096)
#define MIB ((size_t)1 << 20)
#define HUGE_PAGE (2 * MIB)
#define PART (8 * MIB)
#define STACK_BITS 15
#define BLOCK ((size_t)1024)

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

static char *touch_dense(void)
{
	return touch(map_aligned(32 * MIB, MADV_NOHUGEPAGE), 32 * MIB);
}

/* The pages that it gives back leave holes, which compaction fills. */
static char *touch_sparse(void)
{
	char *memory = touch(map_aligned(2 * PART, MADV_NOHUGEPAGE), 2 * PART);

	for (size_t offset = 0; offset < 2 * PART; offset += 2 * PAGE)
		madvise(memory + offset, PAGE, MADV_DONTNEED);
	return memory;
}

static void hold_while_moved(void)
{
	char *dense, *sparse;

	await_line();
	dense = touch_dense();
	sparse = touch_sparse();
	printf("%p %p\n", (void *)dense, (void *)sparse);
	await_line();
	madvise(dense, 32 * MIB, MADV_HUGEPAGE);
	madvise(sparse, 2 * PART, MADV_HUGEPAGE);
	await_line();
}

static char *for_handler;

static void touch_in_handler(int number)
{
	touch(for_handler, number ? PART : 0);
}

/* With both an array of variable length and an aligned one, gcc's frames need an expression. */
static void touch_realigned(size_t length)
{
	_Alignas(64) char aligned[64];
	char variable[length];

	memset(aligned, 0, sizeof(aligned));
	memset(variable, 0, length);
	touch(map_aligned(PART, MADV_NOHUGEPAGE), PART);
}

static void touch_deep(int depth) /* NOLINT(misc-no-recursion) */
{
	if (depth)
		touch_deep(depth - 1);
	else
		touch(map_aligned(PART, MADV_NOHUGEPAGE), PART);
}

static void touch_oddly(void)
{
	for_handler = map_aligned(PART, MADV_NOHUGEPAGE);
	if (sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = touch_in_handler }, NULL) ||
	    raise(SIGUSR1))
		err(1, "signal");
	touch_realigned(BLOCK);
	touch_deep(100);
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

static long faults_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_minflt;
}

/* The kernel scans busy processes, and spares the local pages of one with a single thread. */
static void touch_once_hinted(volatile char *canary)
{
	pthread_t thread;
	long before;

	*canary = 1;
	if (pthread_create(&thread, NULL, idle, NULL))
		errx(1, "cannot run a thread");
	do {
		for (volatile size_t spin = 0; spin < 16 * MIB; spin++)
			;
		before = faults_so_far();
		*canary = 1;
	} while (faults_so_far() == before);
	touch(map_aligned(PART, MADV_NOHUGEPAGE), PART);
}

static void touch_guarded(char *frame)
{
	char *page = frame - (uintptr_t)frame % PAGE;

	if (mprotect(page, PAGE, PROT_NONE))
		err(1, "mprotect");
	touch(map_aligned(PART, MADV_NOHUGEPAGE), PART);
	mprotect(page, PAGE, PROT_READ | PROT_WRITE);
}

/* Its callee's frame is on other pages than its caller's, so running touches only the former. */
static void keep_distance(char *guarded)
{
	char *room = alloca(4 * PAGE);

	if (guarded)
		touch_guarded(guarded);
	else
		touch_once_hinted(room + 2 * PAGE);
}

static void call_from_afar(bool guarded)
{
	keep_distance(guarded ? __builtin_frame_address(0) : NULL);
}

static void share_with_child(void)
{
	char *memory = touch_dense();

	if (!fork()) {
		keep_set();
		_exit(0);
	}
	wait(NULL);
	munmap(memory, 32 * MIB);
}

static int await_exec(void *ends)
{
	char none;

	close(((int *)ends)[1]);
	return (int)read(((int *)ends)[0], &none, 1);
}

/* The child holds the address space, as a reader of /proc/PID/maps does for a moment. */
static void exec_while_held(const char *program)
{
	static int ends[2];

	keep_set();
	if (pipe2(ends, O_CLOEXEC) ||
	    clone(await_exec, map(MIB, MAP_PRIVATE) + MIB, CLONE_VM | SIGCHLD, ends) < 0)
		err(1, "clone");
	execl(program, program, "reaps", NULL);
	err(1, "%s", program);
}

static void *volatile last_block;

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): these leak on purpose. */
#define CALLER(name, statement)                                                                    \
	static void by_##name(void)                                                                \
	{                                                                                          \
		for (size_t i = 0; i < PART / PAGE; i++) {                                         \
			void *block = NULL;                                                        \
                                                                                                   \
			statement;                                                                 \
			last_block = block;                                                        \
		}                                                                                  \
	}

CALLER(malloc, block = malloc(PAGE))
CALLER(calloc, block = calloc(PAGE / 16, 16))
CALLER(realloc, block = realloc(realloc(block, 16), PAGE))
CALLER(aligned_alloc, block = aligned_alloc(64, PAGE))
CALLER(posix_memalign, if (posix_memalign(&block, 16 << i % 3, PAGE)) abort())
CALLER(free, free(malloc(PAGE)))
/* NOLINTEND(clang-analyzer-unix.Malloc) */

static void call_all(void)
{
	by_malloc();
	by_calloc();
	by_realloc();
	by_aligned_alloc();
	by_posix_memalign();
	by_free();
}

static void leave_holes(void)
{
	static void *blocks[64 * MIB / BLOCK];

	for (size_t i = 0; i < 64 * MIB / BLOCK; i++)
		blocks[i] = malloc(BLOCK);
	for (size_t i = 0; i < 64 * MIB / BLOCK; i++)
		if (i % 8 != 7)
			free(blocks[i]);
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
	} else if (!strcmp(mode, "moved")) {
		hold_while_moved();
	} else if (!strcmp(mode, "odd")) {
		touch_oddly();
	} else if (!strcmp(mode, "hinted") || !strcmp(mode, "guarded")) {
		call_from_afar(!strcmp(mode, "guarded"));
	} else if (!strcmp(mode, "forked")) {
		share_with_child();
	} else if (!strcmp(mode, "execs")) {
		exec_while_held(argv[0]);
	} else if (!strcmp(mode, "reaps")) {
		wait(NULL);
		touch_both();
	} else if (!strcmp(mode, "calls")) {
		call_all();
	} else if (!strcmp(mode, "holes")) {
		leave_holes();
	} else if (!strcmp(mode, "vast")) {
		lay_out_vastly();
	} else {
		errx(2, "usage: faulter MODE, as listed in faulter.c");
	}
	return 0;
}
