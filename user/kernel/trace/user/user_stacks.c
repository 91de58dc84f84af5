// SPDX-License-Identifier: MIT
/* Each rule that is needed here goes into BPF's table, so the next such stack needs no help. */
#include "kernel/trace/user/user_stacks.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/thread.h"
#include "bpf/user/unwind_step.h"

struct user_stacks {
	struct code_files *files;
	int messages, rules;
	int stop; /* an eventfd */
	bool running;
	pthread_t thread;
	pthread_mutex_t lock; /* for the ring */
	bool closed;
	struct ring_buffer *ring;
	struct finished_stack *by_id[UINT16_MAX + 1];
};

static int compare_marks(const void *a, const void *b)
{
	return COMPARE(*(const __u64 *)a, *(const __u64 *)b);
}

static inline __u64 unwind_word(const void *stack, __u64 address)
{
	const struct user_stack *open = stack;
	const __u64 *mark = bsearch(&address, open->words + open->depth, open->marks,
				    2 * sizeof(*mark), compare_marks);

	return mark ? mark[1] : 0;
}

static struct unwind_rule rule_of(struct user_stacks *stacks, __u64 frame)
{
	struct unwind_rule rule = unwind_rule_by_habit(frame);

	if (!(frame & USER_FRAME_GENERATED) && bpf_map_lookup_elem(stacks->rules, &frame, &rule)) {
		rule = code_files_rule(stacks->files, frame);
		bpf_map_update_elem(stacks->rules, &frame, &rule, BPF_ANY);
	}
	return rule;
}

/* Returns whether it has reached the outermost frame. */
static bool finish(struct user_stacks *stacks, const struct user_stack *open,
		   __u64 frames[USER_FRAMES], __u16 *depth)
{
	struct unwind_registers registers = open->registers;

	for (;;) {
		const struct unwind_rule rule = rule_of(stacks, frames[*depth - 1]);
		const __u64 caller = unwind_step(&rule, &registers, open);

		if (!USER_FRAME_FILE(caller) || *depth == USER_FRAMES)
			return rule.return_base == UNWIND_OUTERMOST;
		frames[(*depth)++] = caller;
	}
}

static void add_stack(struct user_stacks *stacks, const struct user_stack *sent)
{
	bool is_whole = sent->end == USER_END_WHOLE;
	__u16 depth = MIN(sent->depth, USER_FRAMES);
	struct finished_stack *stack;
	__u64 frames[USER_FRAMES];

	memcpy(frames, sent->words, depth * sizeof(*frames));
	if (sent->end == USER_END_OPEN && depth)
		is_whole = finish(stacks, sent, frames, &depth);
	stack = malloc(sizeof(*stack) + depth * sizeof(*frames));
	if (!stack)
		return;
	stack->is_cut = !is_whole;
	stack->depth = depth;
	memcpy(stack->frames, frames, depth * sizeof(*frames));
	__atomic_store_n(&stacks->by_id[(__u16)sent->id], stack, __ATOMIC_RELEASE);
}

static int receive(void *context, void *message, __attribute__((unused)) size_t bytes)
{
	struct user_stacks *stacks = context;

	if (*(const __u32 *)message == USER_MESSAGE_FILE)
		code_files_add(stacks->files, message);
	else
		add_stack(stacks, message);
	return 0;
}

void user_stacks_catch_up(struct user_stacks *stacks)
{
	pthread_mutex_lock(&stacks->lock);
	if (!stacks->closed)
		ring_buffer__consume(stacks->ring);
	pthread_mutex_unlock(&stacks->lock);
}

static void *listen_to_ring(void *context)
{
	struct user_stacks *stacks = context;
	struct pollfd waits[] = { { .fd = stacks->stop, .events = POLLIN },
				  { .fd = stacks->messages, .events = POLLIN } };

	/* Preempting the program that woke us would make the kernel skip that CPU's next events. */
	pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){ 0 });
	while ((poll(waits, ARRAY_SIZE(waits), -1) >= 0 || errno == EINTR) && !waits[0].revents) {
		user_stacks_catch_up(stacks);
		if (__atomic_load_n(&stacks->closed, __ATOMIC_RELAXED))
			waits[1].fd = -1;
	}
	return NULL;
}

int user_stacks_start(int messages, int rules, struct code_files *files, struct user_stacks **out)
{
	AUTO(user_stacks_stop) struct user_stacks *stacks = calloc(1, sizeof(*stacks));
	int err;

	if (!stacks)
		return -ENOMEM;
	pthread_mutex_init(&stacks->lock, NULL);
	stacks->files = files;
	stacks->messages = messages;
	stacks->rules = rules;
	stacks->stop = eventfd(0, EFD_CLOEXEC);
	if (stacks->stop >= 0)
		stacks->ring = ring_buffer__new(messages, receive, stacks, NULL);
	if (!stacks->ring)
		return -errno;
	err = thread_start(&stacks->thread, listen_to_ring, stacks);
	if (err)
		return err;
	stacks->running = true;
	*out = MOVE(stacks);
	return 0;
}

/* The thread stays: a helper that it restarted would die with it, before the frames are named. */
void user_stacks_close(struct user_stacks *stacks)
{
	pthread_mutex_lock(&stacks->lock);
	__atomic_store_n(&stacks->closed, true, __ATOMIC_RELAXED);
	pthread_mutex_unlock(&stacks->lock);
}

void user_stacks_stop(struct user_stacks **variable)
{
	struct user_stacks *stacks = *variable;

	if (!stacks)
		return;
	if (stacks->running) {
		eventfd_write(stacks->stop, 1);
		pthread_join(stacks->thread, NULL);
	}
	for (size_t id = 0; id < ARRAY_SIZE(stacks->by_id); id++)
		free(stacks->by_id[id]);
	ring_buffer__free(stacks->ring);
	fd_close(&stacks->stop);
	pthread_mutex_destroy(&stacks->lock);
	memory_free(variable);
}

const struct finished_stack *user_stacks_find(const struct user_stacks *stacks, __u16 id)
{
	return __atomic_load_n(&stacks->by_id[id], __ATOMIC_ACQUIRE);
}
