/* SPDX-License-Identifier: MIT */
/*
 * Keeps the threads of a walk off one another's marks. A lock covers a block of pages, since an
 * atomic exchange for each page would cost more than a second thread saves.
 */
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

#define MARK_BLOCK_PAGES 512
#define MARK_LOCKS 1021 /* a prime, so that blocks at regular distances do not share one */

struct mark_lock {
	atomic_bool taken;
} __attribute__((aligned(64)));

/* A thread holds at most one lock. */
struct mark_guard {
	struct mark_lock *locks; /* MARK_LOCKS of them; NULL for a thread that is alone */
	struct mark_lock *held;
};

static inline void mark_guard_leave(struct mark_guard *guard)
{
	if (guard->held)
		atomic_store_explicit(&guard->held->taken, false, memory_order_release);
	guard->held = NULL;
}

/* Until the next call of either, the marks of this page's block are the caller's. */
static inline void mark_guard_enter(struct mark_guard *guard, uint64_t pfn)
{
	struct mark_lock *lock;

	if (!guard->locks)
		return;
	lock = &guard->locks[pfn / MARK_BLOCK_PAGES % MARK_LOCKS];
	if (lock == guard->held)
		return;
	mark_guard_leave(guard);
	while (atomic_exchange_explicit(&lock->taken, true, memory_order_acquire))
		sched_yield();
	guard->held = lock;
}
