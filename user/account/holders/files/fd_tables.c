// SPDX-License-Identifier: MIT
/* Reads the table of file descriptors of every process. */
#include "account/holders/files/open_files.h"
#include "account/holders/sums.h"
#include "machine/arch.h"

#define FDS_PER_READ 64 /* a table is a multiple of this */
#define FDS_PREFETCHED 256

/* From so many open files on, their structures are measured, through a sample. */
#define FDS_MANY 128
#define SLOTS_MANY 32768 /* or from so large a table, which one high number is enough for */
#define FDS_VERY_MANY 4096
#define SAMPLE_OF_MANY 16
#define SAMPLE_OF_VERY_MANY 128

static int keep_sample(struct holder_context *ctx, const struct task *task, uint64_t array,
		       uint64_t slots, struct addresses *files)
{
	const uint64_t bytes =
		files->added * field_bytes(ctx->reader, "file") + slots * sizeof(array);
	struct fd_sample *sample;

	if ((files->added < FDS_MANY && slots < SLOTS_MANY) || !sums_admit(ctx, (int64_t)bytes))
		return 0;
	sample = ARRAY_PUSH(&ctx->fd_samples);
	if (!sample)
		return -ENOMEM;
	*sample = (struct fd_sample){ task->pid, array, *files };
	*files = (struct addresses){ 0 };
	return 0;
}

static int read_table(struct holder_context *ctx, const struct task *task, uint64_t array,
		      uint64_t count)
{
	AUTO(addresses_free)
	struct addresses sample = {
		.sample_max = count < FDS_VERY_MANY ? SAMPLE_OF_MANY : SAMPLE_OF_VERY_MANY,
	};
	uint64_t files[FDS_PER_READ];

	for (uint64_t first = 0; array && first < count; first += FDS_PER_READ) {
		const uint64_t batch = MIN(count - first, FDS_PER_READ);

		if (!read_bytes(ctx->reader, array + first * sizeof(files[0]), files,
				batch * sizeof(files[0])))
			break;
		for (uint64_t i = 0; i < batch; i++) {
			if (!files[i])
				continue;
			/* The process has ended. What was its table may be millions of words. */
			if (files[i] < arch_kernel_start(TABLE_LEVELS_MAX))
				return 0;
			if (open_files_add(ctx, files[i], task->pid, (int32_t)(first + i),
					   "descriptor") ||
			    (count >= FDS_MANY && addresses_add(&sample, files[i])))
				return -ENOMEM;
		}
	}
	return keep_sample(ctx, task, array, count, &sample);
}

/* A step at a time for all, since each pointer is known only once the last has been read. */
static int read_tables(struct holder_context *ctx, const struct task *const *tasks, size_t count)
{
	struct reader *reader = ctx->reader;
	uint64_t objects[PREFETCH_MAX] = { 0 }, sizes[PREFETCH_MAX];
	uint64_t pieces[PREFETCH_MAX * FDS_PREFETCHED / FDS_PER_READ] = { 0 };
	size_t piece_count = 0;
	int err = 0;

	for (size_t i = 0; i < count; i++)
		objects[i] = tasks[i]->files;
	read_fields(reader, objects, count, "files_struct.fdt");
	reader_prefetch(reader, objects, count, field_bytes(reader, "fdtable"));
	for (size_t i = 0; i < count; i++) {
		sizes[i] =
			MIN(read_field(reader, objects[i], "fdtable.max_fds"), CONTAINER_ITEMS_MAX);
		objects[i] = read_field(reader, objects[i], "fdtable.fd");
		for (uint64_t fd = 0; objects[i] && fd < MIN(sizes[i], FDS_PREFETCHED);
		     fd += FDS_PER_READ)
			pieces[piece_count++] = objects[i] + fd * sizeof(uint64_t);
	}
	reader_prefetch(reader, pieces, piece_count, FDS_PER_READ * sizeof(uint64_t));
	for (size_t i = 0; i < count && !err; i++)
		err = read_table(ctx, tasks[i], objects[i], sizes[i]);
	return err;
}

int hold_open_files(struct holder_context *ctx)
{
	const struct task *batch[PREFETCH_MAX], *previous = NULL;
	size_t count = 0;
	int err = 0;

	ARRAY_FOR_EACH(thread, &ctx->census->threads) {
		const struct task *task = *thread;

		/* Threads nearly always share one table. */
		if (err || !task->files || !task->mm ||
		    (previous && previous->pid == task->pid && previous->files == task->files))
			continue;
		batch[count++] = previous = task;
		if (count == PREFETCH_MAX) {
			err = read_tables(ctx, batch, count);
			count = 0;
		}
	}
	if (!err)
		err = read_tables(ctx, batch, count);
	return err ? err : open_files_flush(ctx);
}
