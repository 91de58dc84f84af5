/* SPDX-License-Identifier: MIT */
/*
 * Workloads hold a known amount of memory for a test. A file of this folder adds one with
 * WORKLOAD(). Every helper ends the process on failure, so callers check nothing.
 *
 * `workload [--wait] NAME ARGUMENT...` prints "ready" and waits for a line on standard input at
 * each stage: before holding (with --wait), while holding, and after releasing. It exits when the
 * input ends.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define PAGE_BYTES ((size_t)4096)
#define HUGE_PAGE_BYTES ((size_t)2 << 20)

struct workload {
	const char *name;
	/* Takes the memory, calls workload_pause(), and may then free it. `argv` ends with NULL. */
	void (*run)(char **argv);
};

/* WORKLOAD(name) { ... } defines and registers the function that runs it. */
#define WORKLOAD(id)                                                                               \
	static void run_##id(char **argv);                                                         \
	static const struct workload workload_entry_##id                                           \
		__attribute__((used, section("workloads"), aligned(8))) = { #id, run_##id };       \
	static void run_##id(__attribute__((unused)) char **argv)

/* Says "ready", and returns when the test takes its next step. */
void workload_pause(void);

/* Tells the test a number, which it finds in `notes`. */
void workload_note(const char *key, uint64_t value);

/* Makes the test skip, naming the feature. */
_Noreturn void workload_unsupported(const char *feature);

/* Fails with `what` and errno unless `ok`. */
void workload_check(bool ok, const char *what);

size_t workload_number(const char *argument);

/* Raises the limit on file descriptors far enough for so many more. */
void workload_allow_files(size_t count);

/* Moves to a mount namespace of its own, mounts a file system there, and enters that folder. */
void workload_mount(const char *type, const char *folder, const char *options);

/* The number as text. Each call overwrites the last one's. */
const char *workload_numbered(size_t number);

/*
 * A region that starts on a huge page boundary and never merges with a neighbour, noted as
 * "address". `fd` is -1 for anonymous memory. It gets small pages unless advised otherwise.
 */
char *workload_map(size_t bytes, int flags, int fd);

/* Private anonymous memory, all of it resident. */
char *workload_map_touched(size_t bytes);

/* Writes to every page its number in the region, so that no two of them are alike. */
void workload_touch(char *region, size_t bytes);
void workload_read(const char *region, size_t bytes);

/* Forks a child, noted as "child", that runs `prepare` (or NULL) and sleeps. Waits for that. */
void workload_fork(void (*prepare)(char *region, size_t bytes), char *region, size_t bytes);

/* In a child: sleeps until the parent is gone. */
_Noreturn void workload_sleep(void);
