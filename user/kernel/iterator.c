// SPDX-License-Identifier: MIT
/* An iterator hands out whole records as long as it is asked for whole records. */
#include "kernel/iterator.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/minmax.h"

/* Bounds the time that one read() spends in the kernel: this is about 128 tasks. */
#define BATCH_BYTES 10240

static int open_iterator(const struct iteration *iteration)
{
	union bpf_iter_link_info filter = { .task.tid = iteration->thread };
	LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &filter,
		    .iter_info_len = sizeof(filter));
	AUTO(fd_close)
	int link = bpf_link_create(bpf_program__fd(iteration->program), 0, BPF_TRACE_ITER,
				   iteration->thread ? &options : NULL);

	return link < 0 ? link : bpf_iter_create(link);
}

/* EAGAIN says that the kernel has visited many objects for which nothing was written. */
static ssize_t read_batch(const struct iteration *iteration, int iterator, void *batch,
			  size_t bytes)
{
	ssize_t got;

	do {
		const int64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);

		got = read(iterator, batch, bytes);
		got = got < 0 ? -errno : got;
		if (iteration->longest_read_ns)
			*iteration->longest_read_ns = MAX(*iteration->longest_read_ns,
							  clock_now_ns(CLOCK_MONOTONIC) - start_ns);
	} while (got == -EAGAIN || got == -EINTR);
	return got;
}

int iterator_run(const struct iteration *iteration)
{
	AUTO(fd_close) int iterator = open_iterator(iteration);
	const size_t step = MAX(iteration->record_bytes, 1);
	uint64_t batch[BATCH_BYTES / sizeof(uint64_t)];
	ssize_t got;

	if (iterator < 0)
		return iterator;
	while ((got = read_batch(iteration, iterator, batch, sizeof(batch) / step * step)) > 0) {
		for (size_t at = 0; iteration->visit && at + step <= (size_t)got; at += step) {
			const int err = iteration->visit(iteration->context, (char *)batch + at);

			if (err)
				return err;
		}
	}
	return (int)got;
}
