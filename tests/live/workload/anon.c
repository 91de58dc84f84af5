// SPDX-License-Identifier: MIT
/* Private anonymous memory, held in ways that mislead other tools. Each takes a size in bytes. */
#include "workload.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define CHILDREN 3
#define STACK_BYTES (16 * PAGE_BYTES)

WORKLOAD(anon)
{
	size_t bytes = workload_number(argv[0]);
	char *region = workload_map_touched(bytes);

	workload_pause();
	workload_check(munmap(region, bytes) == 0, "munmap");
}

WORKLOAD(cow)
{
	workload_map_touched(workload_number(argv[0]));
	for (int i = 0; i < CHILDREN; i++)
		workload_fork(NULL, NULL, 0);
}

WORKLOAD(protnone)
{
	size_t bytes = workload_number(argv[0]);

	workload_check(mprotect(workload_map_touched(bytes), bytes, PROT_NONE) == 0, "mprotect");
}

static int share_address_space(void *unused)
{
	(void)unused;
	workload_check(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0, "PR_SET_PDEATHSIG");
	workload_sleep();
}

WORKLOAD(sharedmm)
{
	workload_map_touched(workload_number(argv[0]));
	for (int i = 0; i < CHILDREN; i++) {
		char *stack = workload_map_touched(STACK_BYTES);
		int child =
			clone(share_address_space, stack + STACK_BYTES, CLONE_VM | SIGCHLD, NULL);

		workload_check(child > 0, "clone");
		workload_note("child", child);
	}
}

static _Noreturn void *outlive_leader(void *leader)
{
	errno = pthread_join((pthread_t)leader, NULL);
	workload_check(errno == 0, "pthread_join");
	workload_note("thread", gettid());
	for (;;)
		workload_pause();
}

WORKLOAD(deadleader)
{
	pthread_t thread;

	workload_map_touched(workload_number(argv[0]));
	errno = pthread_create(&thread, NULL, outlive_leader, (void *)pthread_self());
	workload_check(errno == 0, "pthread_create");
	pthread_exit(NULL);
}

/* named BYTES NAME */
WORKLOAD(named)
{
	workload_map_touched(workload_number(argv[0]));
	workload_check(prctl(PR_SET_NAME, argv[1]) == 0, "PR_SET_NAME");
}
