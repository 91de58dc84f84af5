// SPDX-License-Identifier: MIT
/* The thread of the census, its pace, and what ticks borrow from its last snapshot. */
#include "collect/census_thread.h"

#include <malloc.h>
#include <sys/eventfd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/thread.h"

/* However much the ticks cost, the census keeps this part of the share. */
#define LEAST_PART_OF_SHARE 0.2

struct weight {
	int64_t id; /* of a cgroup, or a pid */
	int64_t start_time;
	int64_t weighted;
	int64_t resident;
};

struct weights {
	ARRAY(struct weight) cgroups; /* both by ascending id */
	ARRAY(struct weight) processes;
};

struct census_thread {
	struct collector *collector;
	pthread_t id;
	bool running;
	int ready_fd;

	/* Guards the rest, and is never held during a census. */
	pthread_mutex_t lock;
	pthread_cond_t wake;
	struct census_plan plan;
	bool stopping;
	bool asked;
	int64_t count;
	int64_t finished_ns; /* when the last that succeeded did; CLOCK_MONOTONIC */
	int64_t pause_ns;
	struct snapshot *newest;
	struct weights weights;
};

struct moment {
	int64_t wall_ns;
	int64_t cpu_ns; /* of the whole program */
};

static struct moment moment_now(void)
{
	return (struct moment){ clock_now_ns(CLOCK_MONOTONIC),
				clock_now_ns(CLOCK_PROCESS_CPUTIME_ID) };
}

static int compare_weights(const void *left, const void *right)
{
	const struct weight *a = left, *b = right;

	return COMPARE(a->id, b->id);
}

static void weights_free(struct weights *weights)
{
	ARRAY_FREE(&weights->cgroups);
	ARRAY_FREE(&weights->processes);
}

/* A row that finds no memory stays unknown. */
static struct weights weights_of(const struct snapshot *snapshot)
{
	struct weights weights = { 0 };
	struct weight *weight;

	ARRAY_FOR_EACH(row, &snapshot->cgroups) {
		weight = ARRAY_PUSH(&weights.cgroups);
		if (weight)
			*weight = (struct weight){ .id = row->id, .weighted = row->weighted };
	}
	ARRAY_SORT(&weights.cgroups, compare_weights);
	ARRAY_FOR_EACH(row, &snapshot->processes) {
		weight = ARRAY_PUSH(&weights.processes);
		if (weight)
			*weight =
				(struct weight){ row->pid, row->start_time, row->usage.weighted,
						 value_add(row->usage.unique, row->usage.shared) };
	}
	return weights;
}

/* The census gets what the rest of the program left of the share during the last pause. */
static int64_t next_pause_ns(const struct census_plan *plan, struct moment rested,
			     struct moment began, struct moment ended)
{
	const double others = (double)(began.cpu_ns - rested.cpu_ns) /
			      (double)MAX(began.wall_ns - rested.wall_ns, NS_PER_S);
	const double share = fmax(plan->cpu_share - others, plan->cpu_share * LEAST_PART_OF_SHARE);

	if (plan->cpu_share <= 0)
		return plan->interval_ns;
	return MAX(plan->interval_ns, (int64_t)((double)(ended.cpu_ns - began.cpu_ns) / share));
}

/* Called and left with the lock held. A census that fails has said why; the next may succeed. */
static void take_census(struct census_thread *thread)
{
	const struct census_plan plan = thread->plan;
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;
	struct weights weights = { 0 };
	int err;

	thread->asked = false;
	pthread_mutex_unlock(&thread->lock);
	err = collector_snapshot(thread->collector, &plan.request, &snapshot);
	if (!err)
		weights = weights_of(snapshot);
	if (!plan.keep)
		snapshot_free(&snapshot);
	malloc_trim(0);
	pthread_mutex_lock(&thread->lock);
	if (err)
		return;
	weights_free(&thread->weights);
	thread->weights = weights;
	thread->count++;
	thread->finished_ns = clock_now_ns(CLOCK_MONOTONIC);
	if (snapshot) {
		snapshot_free(&thread->newest);
		thread->newest = MOVE(snapshot);
		eventfd_write(thread->ready_fd, 1);
	}
}

static void *run(void *argument)
{
	struct census_thread *thread = argument;
	struct moment rested = moment_now();

	pthread_mutex_lock(&thread->lock);
	while (!thread->stopping) {
		const struct timespec due = clock_timespec(rested.wall_ns + thread->pause_ns);
		const struct moment began = moment_now();
		struct moment ended;

		if (!thread->asked && began.wall_ns - rested.wall_ns < thread->pause_ns) {
			pthread_cond_clockwait(&thread->wake, &thread->lock, CLOCK_MONOTONIC, &due);
			continue;
		}
		take_census(thread);
		ended = moment_now();
		thread->pause_ns = next_pause_ns(&thread->plan, rested, began, ended);
		rested = ended;
	}
	pthread_mutex_unlock(&thread->lock);
	return NULL;
}

int census_thread_start(struct collector *collector, const struct census_plan *plan,
			struct census_thread **out)
{
	AUTO(census_thread_stop) struct census_thread *thread = calloc(1, sizeof(*thread));
	int err;

	if (!thread)
		return log_errno(-ENOMEM, "cannot start the census");
	pthread_mutex_init(&thread->lock, NULL);
	pthread_cond_init(&thread->wake, NULL);
	thread->collector = collector;
	thread->plan = *plan;
	thread->pause_ns = plan->first_ns;
	thread->ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	err = thread->ready_fd < 0 ? -errno : thread_start(&thread->id, run, thread);
	if (err)
		return log_errno(err, "cannot start the census");
	thread->running = true;
	*out = MOVE(thread);
	return 0;
}

void census_thread_stop(struct census_thread **variable)
{
	struct census_thread *thread = *variable;

	if (!thread)
		return;
	pthread_mutex_lock(&thread->lock);
	thread->stopping = true;
	pthread_cond_signal(&thread->wake);
	pthread_mutex_unlock(&thread->lock);
	if (thread->running)
		pthread_join(thread->id, NULL);
	snapshot_free(&thread->newest);
	weights_free(&thread->weights);
	fd_close(&thread->ready_fd);
	pthread_cond_destroy(&thread->wake);
	pthread_mutex_destroy(&thread->lock);
	memory_free(variable);
}

int census_thread_fd(const struct census_thread *thread)
{
	return thread->ready_fd;
}

struct snapshot *census_thread_take(struct census_thread *thread)
{
	struct snapshot *snapshot;
	eventfd_t count;

	pthread_mutex_lock(&thread->lock);
	eventfd_read(thread->ready_fd, &count);
	snapshot = MOVE(thread->newest);
	pthread_mutex_unlock(&thread->lock);
	return snapshot;
}

void census_thread_ask(struct census_thread *thread, const struct collector_request *request)
{
	pthread_mutex_lock(&thread->lock);
	if (request)
		thread->plan.request = *request;
	thread->asked = true;
	pthread_cond_signal(&thread->wake);
	pthread_mutex_unlock(&thread->lock);
}

static const struct weight *find_weight(const struct array *weights, int64_t id)
{
	const struct weight wanted = { .id = id };

	if (!weights->count)
		return NULL;
	return bsearch(&wanted, weights->items, weights->count, sizeof(wanted), compare_weights);
}

void census_thread_describe(struct census_thread *thread, struct tick *tick)
{
	const struct weight *weight;

	pthread_mutex_lock(&thread->lock);
	tick->census = (struct census_pace){
		.count = thread->count,
		.age = (double)(clock_now_ns(CLOCK_MONOTONIC) - thread->finished_ns) / NS_PER_S,
		.interval = (double)thread->pause_ns / NS_PER_S,
	};
	if (!thread->count)
		tick->census.age = NAN;
	ARRAY_FOR_EACH(cgroup, &tick->cgroups) {
		weight = find_weight(&thread->weights.cgroups.any, cgroup->row.id);
		cgroup->row.weighted = weight && !cgroup->row.dead ? weight->weighted : UNKNOWN;
	}
	ARRAY_FOR_EACH(process, &tick->processes) {
		int64_t moved;

		weight = find_weight(&thread->weights.processes.any, process->pid);
		if (!weight || weight->start_time != process->start_time)
			continue;
		moved = value_add(weight->weighted,
				  value_subtract(process->resident, weight->resident));
		process->weighted = moved == UNKNOWN ? UNKNOWN : MAX(moved, 0);
	}
	pthread_mutex_unlock(&thread->lock);
}
