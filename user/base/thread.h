/* SPDX-License-Identifier: MIT */
/* Threads that leave every signal to the main one. */
#pragma once

#include <pthread.h>
#include <signal.h>

/* Returns 0 or a negative errno. */
static inline int thread_start(pthread_t *id, void *(*run)(void *), void *argument)
{
	sigset_t all, before;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	err = pthread_create(id, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return -err;
}
