// SPDX-License-Identifier: MIT
/* Drives the census's BPF programs. */
#include "kernel/live/window.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/log.h"
#include "kernel/iterator.h"
#include "kernel/live/window_load.h"
#include "kernel/proc/function_names.h"
#include "machine/kernel_constants.h"

_Static_assert(KMEM_READ_MAX_BYTES <= WINDOW_BYTES, "one read fits the window");

struct window {
	struct kmem kmem;
	const struct types *types;
	struct window_bpf *bpf;
	const struct bpf_program *copy;
	struct function_names functions; /* only for a kernel without bpf_loop() */
	ARRAY(struct window *) twins;
	int64_t longest_call_ns; /* only with --debug */
};

static int64_t call_starts(void)
{
	return log_debug_enabled() ? clock_now_ns(CLOCK_MONOTONIC) : 0;
}

static void call_ended(struct window *window, int64_t start_ns)
{
	const int64_t spent_ns = call_starts() - start_ns;

	window->longest_call_ns = MAX(window->longest_call_ns, spent_ns);
}

static bool run(struct window *window, const struct bpf_program *program)
{
	LIBBPF_OPTS(bpf_test_run_opts, options);
	const int64_t start_ns = call_starts();
	const int err = bpf_prog_test_run_opts(bpf_program__fd(program), &options);

	call_ended(window, start_ns);
	return !err && !options.retval;
}

static bool is_in_landing(const struct window *window, const struct kmem_read *read)
{
	return (uintptr_t)read->to - (uintptr_t)window->kmem.landing < KMEM_READ_MAX_BYTES;
}

/* Copies as many of the reads as fit the window, and returns how many that was. */
static size_t read_some(struct window *window, struct kmem_read *reads, size_t count)
{
	struct window_bpf__bss *shared = window->bpf->bss;
	uint32_t used = 0, taken = 0;
	bool ran;

	while (taken < MIN(count, WINDOW_COPIES) &&
	       used + reads[taken].bytes <= (size_t)WINDOW_BYTES) {
		shared->copies[taken] = (struct window_copy){
			.address = reads[taken].address,
			.offset = is_in_landing(window, &reads[taken]) ?
					  (uint8_t *)reads[taken].to - shared->window :
					  used,
			.bytes = reads[taken].bytes,
		};
		used += roundup(reads[taken].bytes, sizeof(uint64_t));
		taken++;
	}
	shared->copy_count = taken;
	ran = taken && run(window, window->copy);
	taken = MAX(taken, 1); /* an oversized read fails by itself */

	for (size_t i = 0; i < taken; i++) {
		reads[i].failed = !ran || shared->copies[i].bytes != reads[i].bytes;
		if (reads[i].failed)
			memset(reads[i].to, 0, reads[i].bytes);
		else if (!is_in_landing(window, &reads[i]))
			memcpy(reads[i].to, shared->window + shared->copies[i].offset,
			       reads[i].bytes);
	}
	return taken;
}

static void read_memory(void *context, struct kmem_read *reads, size_t count)
{
	for (size_t done = 0; done < count;)
		done += read_some(context, reads + done, count - done);
}

static const struct page_scan *scan(void *context, const struct scan_request *request)
{
	struct window_bpf *bpf = ((struct window *)context)->bpf;

	bpf->bss->scan.request = *request;
	return run(context, bpf->progs.memacct_scan) ? &bpf->bss->scan : NULL;
}

static bool find_field(void *context, const char *path, struct kmem_field *out)
{
	return types_field(((struct window *)context)->types, path, out);
}

static bool find_constant(void *context, const char *path, int64_t *out)
{
	return types_constant(((struct window *)context)->types, path, out);
}

static bool find_symbol(void *context, uint64_t address, char *name, size_t name_bytes)
{
	struct window_bpf *bpf = ((struct window *)context)->bpf;

	bpf->bss->symbol_address = address;
	/* Where it has no name the kernel prints the address, which must not get out. */
	if (!run(context, bpf->progs.memacct_symbol) ||
	    strncmp(bpf->bss->symbol_name, "0x", 2) == 0)
		return false;
	(void)snprintf(name, name_bytes, "%s", bpf->bss->symbol_name);
	return true;
}

static bool find_listed_symbol(void *context, uint64_t address, char *name, size_t name_bytes)
{
	return function_names_find(&((struct window *)context)->functions, address, name,
				   name_bytes);
}

static uint64_t find_address(void *context, const char *name)
{
	struct window_bpf *bpf = ((struct window *)context)->bpf;

	/* This pads with zeros, and the helper wants the last byte to be one. */
	strncpy(bpf->bss->symbol_name, name, sizeof(bpf->bss->symbol_name) - 1);
	return run(context, bpf->progs.memacct_address) ? bpf->bss->symbol_address : 0;
}

static uint64_t find_listed_address(void *context, const char *name)
{
	return function_names_address(&((struct window *)context)->functions, name);
}

static int open_window(const struct types *types, bool is_twin, struct window **out);

static const struct kmem *find_twin(void *context, size_t index)
{
	struct window *window = context, **twin;

	while (index >= window->twins.count) {
		twin = ARRAY_PUSH(&window->twins);
		if (!twin)
			return NULL;
		if (open_window(window->types, true, twin)) {
			window->twins.count--;
			return NULL;
		}
	}
	return &window->twins.items[index]->kmem;
}

static int open_window(const struct types *types, bool is_twin, struct window **out)
{
	AUTO(window_close) struct window *window = calloc(1, sizeof(*window));
	int err;

	if (!window)
		return log_errno(-ENOMEM, "cannot load the BPF programs");
	window->types = types;
	window->kmem = (struct kmem){
		.context = window,
		.read = read_memory,
		.field = find_field,
		.constant = find_constant,
		.symbol = find_symbol,
		.address = find_address,
		.twin = find_twin,
	};
	err = window_load(types, is_twin, &window->bpf);
	if (err)
		return err;
	window->copy = window->bpf->progs.memacct_copy;
	if (types_lack_bpf_loop(types)) {
		window->copy = window->bpf->progs.memacct_copy_plainly;
		window->kmem.symbol = find_listed_symbol;
		window->kmem.address = find_listed_address;
	}
	window->kmem.scan = window->bpf->rodata->view_type ? scan : NULL;
	window->kmem.landing = window->bpf->bss->window + (size_t)WINDOW_BYTES;
	*out = MOVE(window);
	return 0;
}

int window_open(const struct types *types, struct window **out)
{
	return open_window(types, false, out);
}

void window_wipe(struct window *window)
{
	struct window_bpf__bss *shared = window->bpf ? window->bpf->bss : NULL;

	ARRAY_FOR_EACH(twin, &window->twins)
		window_wipe(*twin);
	if (!shared)
		return;
	memset(shared->window, 0, (size_t)2 * WINDOW_BYTES);
	memset(shared->copies, 0, sizeof(shared->copies));
	memset(&shared->scan, 0, sizeof(shared->scan));
}

void window_close(struct window **window)
{
	if (!*window)
		return;
	window_wipe(*window);
	ARRAY_FOR_EACH(twin, &(*window)->twins) {
		(*window)->longest_call_ns =
			MAX((*window)->longest_call_ns, (*twin)->longest_call_ns);
		window_close(twin);
	}
	ARRAY_FREE(&(*window)->twins);
	log_debug("longest call into BPF: %.3f ms", (double)(*window)->longest_call_ns / NS_PER_MS);
	function_names_free(&(*window)->functions);
	window_bpf__destroy((*window)->bpf);
	memory_free(window);
}

const struct kmem *window_kmem(const struct window *window)
{
	return &window->kmem;
}

int64_t window_memory_bytes(const struct window *window)
{
	return (int64_t)((1 + window->twins.count) * sizeof(struct window_bpf__bss));
}

static int add_task(void *tasks, const void *record)
{
	const struct window_task *from = record;
	struct task *task;

	if (!from->pid)
		return 0;
	task = ARRAY_PUSH(&((struct tasks *)tasks)->list);
	if (!task)
		return -ENOMEM;
	*task = (struct task){
		.address = from->task,
		.mm = from->mm,
		.files = from->files,
		.nsproxy = from->nsproxy,
		.css_set = from->css_set,
		.stack = from->stack,
		.start_time = (int64_t)(from->start_ns / (NS_PER_S / sysconf(_SC_CLK_TCK))),
		.pid = from->pid,
		.ppid = from->ppid,
		.uid = from->uid,
		.zombie = from->exit_state == EXIT_ZOMBIE,
	};
	memcpy(task->comm, from->comm, sizeof(task->comm) - 1);
	return 0;
}

/* One thread, or all of them if `tid` is 0. */
static int iterate(struct window *window, pid_t tid, struct tasks *out)
{
	struct tasks tasks = { 0 };
	int err = iterator_run(&(struct iteration){
		.program = window->bpf->progs.memacct_tasks,
		.thread = tid,
		.record_bytes = sizeof(struct window_task),
		.visit = add_task,
		.context = &tasks,
		.longest_read_ns = &window->longest_call_ns,
	});

	if (!err && !tasks.list.count)
		err = -ESRCH;
	if (err) {
		ARRAY_FREE(&tasks.list);
		return log_errno(err, "cannot list the tasks");
	}
	*out = tasks;
	return 0;
}

int window_list_tasks(struct window *window, struct tasks *out)
{
	/* Modules come and go between two censuses. */
	function_names_free(&window->functions);
	return iterate(window, 0, out);
}

int window_own_task(struct window *window, struct task *out)
{
	struct tasks tasks;
	int err = iterate(window, getpid(), &tasks);

	if (err)
		return err;
	/* Before Linux 6.1 the iterator ignores the thread, and lists all. */
	err = -ESRCH;
	ARRAY_FOR_EACH(task, &tasks.list) {
		if (err && (pid_t)task->pid == getpid()) {
			*out = *task;
			err = 0;
		}
	}
	ARRAY_FREE(&tasks.list);
	return err ? log_errno(err, "cannot find our own task") : 0;
}

static int add_address(void *addresses, const void *record)
{
	uint64_t *address = array_push(addresses, sizeof(*address));

	if (address)
		memcpy(address, record, sizeof(*address));
	return address ? 0 : -ENOMEM;
}

static int list_addresses(struct window *window, const struct bpf_program *program,
			  struct array *out)
{
	return iterator_run(&(struct iteration){
		.program = program,
		.record_bytes = sizeof(uint64_t),
		.visit = add_address,
		.context = out,
		.longest_read_ns = &window->longest_call_ns,
	});
}

int window_list_bpf(struct window *window, struct bpf_objects *out)
{
	struct bpf_objects objects = { 0 };
	int err = list_addresses(window, window->bpf->progs.memacct_maps, &objects.maps.any);

	if (!err)
		err = list_addresses(window, window->bpf->progs.memacct_progs,
				     &objects.programs.any);
	if (err)
		bpf_objects_free(&objects);
	else
		*out = objects;
	return err;
}
