// SPDX-License-Identifier: MIT
/* Runs the iterator that lists processes. */
#include "kernel/trace/process_rss.h"

#include <bpf/bpf.h>

#include "base/cleanup.h"
#include "base/log.h"

#include "process_rss.skel.h"

#define ROWS_PER_READ 256

struct rss_reader {
	struct process_rss_bpf *bpf;
};

int process_rss_open(struct rss_reader **out)
{
	AUTO(process_rss_close) struct rss_reader *rss_reader = calloc(1, sizeof(*rss_reader));

	if (!rss_reader)
		return log_errno(-ENOMEM, "cannot list the processes");
	rss_reader->bpf = process_rss_bpf__open_and_load();
	if (!rss_reader->bpf || process_rss_bpf__attach(rss_reader->bpf))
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

static int drain(int iterator, struct process_rss_list *out)
{
	struct process_rss batch[ROWS_PER_READ];
	ssize_t bytes;

	while ((bytes = read(iterator, batch, sizeof(batch))) != 0) {
		if (bytes < 0 && errno != EAGAIN && errno != EINTR)
			return -errno;
		for (ssize_t i = 0; i < bytes / (ssize_t)sizeof(batch[0]); i++) {
			struct process_rss *row = ARRAY_PUSH(&out->rows);

			if (!row)
				return -ENOMEM;
			*row = batch[i];
			row->comm[sizeof(row->comm) - 1] = '\0';
		}
	}
	return 0;
}

static int compare_pids(const void *left, const void *right)
{
	const struct process_rss *a = left, *b = right;

	return COMPARE(a->pid, b->pid);
}

int process_rss_read(struct rss_reader *rss_reader, struct process_rss_list *out)
{
	AUTO(fd_close) int iterator = -1;
	size_t kept = 0;
	int err;

	out->rows.count = 0;
	iterator = bpf_iter_create(bpf_link__fd(rss_reader->bpf->links.memacct_process_rss));
	err = iterator < 0 ? iterator : drain(iterator, out);
	if (err)
		return log_errno(err, "cannot list the processes");
	ARRAY_SORT(&out->rows, compare_pids);
	ARRAY_FOR_EACH(row, &out->rows)
		if (row->pid && (!kept || out->rows.items[kept - 1].pid != row->pid))
			out->rows.items[kept++] = *row;
	out->rows.count = kept;
	return 0;
}
