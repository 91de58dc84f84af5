// SPDX-License-Identifier: MIT
/* Runs the iterator that lists processes. */
#include "kernel/trace/process_rss.h"

#include "base/cleanup.h"
#include "base/log.h"
#include "kernel/iterator.h"

#include "process_rss.skel.h"

struct rss_reader {
	struct process_rss_bpf *bpf;
};

int process_rss_open(struct rss_reader **out)
{
	AUTO(process_rss_close) struct rss_reader *rss_reader = calloc(1, sizeof(*rss_reader));

	if (!rss_reader)
		return log_errno(-ENOMEM, "cannot list the processes");
	rss_reader->bpf = process_rss_bpf__open_and_load();
	if (!rss_reader->bpf)
		return log_errno(-errno, "cannot load the list of processes; --debug shows why");
	*out = MOVE(rss_reader);
	return 0;
}

void process_rss_close(struct rss_reader **variable)
{
	if (*variable)
		process_rss_bpf__destroy((*variable)->bpf);
	memory_free(variable);
}

static int add_row(void *list, const void *record)
{
	struct process_rss *row = ARRAY_PUSH(&((struct process_rss_list *)list)->rows);

	if (!row)
		return -ENOMEM;
	*row = *(const struct process_rss *)record;
	row->comm[sizeof(row->comm) - 1] = '\0';
	return 0;
}

static int compare_pids(const void *left, const void *right)
{
	const struct process_rss *a = left, *b = right;

	return COMPARE(a->pid, b->pid);
}

int process_rss_read(struct rss_reader *rss_reader, struct process_rss_list *out)
{
	size_t kept = 0;
	int err;

	out->rows.count = 0;
	err = iterator_run(&(struct iteration){
		.program = rss_reader->bpf->progs.memacct_process_rss,
		.record_bytes = sizeof(struct process_rss),
		.visit = add_row,
		.context = out,
	});
	if (err)
		return log_errno(err, "cannot list the processes");
	ARRAY_SORT(&out->rows, compare_pids);
	ARRAY_FOR_EACH(row, &out->rows)
		if (row->pid && (!kept || out->rows.items[kept - 1].pid != row->pid))
			out->rows.items[kept++] = *row;
	out->rows.count = kept;
	return 0;
}
