// SPDX-License-Identifier: MIT
/* Gives each thread its own way into the kernel. */
#include "account/crew.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/thread.h"

/* Its window, reader and walker, and two sections' worth of scanned runs. */
#define LANE_BYTES ((int64_t)12 << 20)

int crew_open(struct crew *crew, size_t wanted, int64_t spare_bytes, struct reader *reader,
	      struct table_walker *walker, const struct page_layout *layout)
{
	const struct kmem *kmem = reader->kmem, *twin;

	wanted = MAX(MIN(MIN(wanted, CENSUS_THREADS_MAX), (size_t)(spare_bytes / LANE_BYTES)), 1);
	crew->items = aligned_alloc(_Alignof(struct lane), wanted * sizeof(struct lane));
	if (!crew->items)
		return -ENOMEM;
	crew->items[crew->count++] = (struct lane){ .reader = reader, .walker = walker };
	while (crew->count < wanted && kmem->twin &&
	       (twin = kmem->twin(kmem->context, crew->count - 1))) {
		struct lane *lane = &crew->items[crew->count++];

		*lane = (struct lane){ .reader = &lane->own_reader };
		if (reader_init(lane->reader, twin, reader->geometry))
			return -ENOMEM;
		lane->reader->fragile = reader->fragile;
		lane->walker = table_walker_new(lane->reader, layout);
		if (!lane->walker)
			return -ENOMEM;
	}
	return 0;
}

void crew_close(struct crew *crew)
{
	ARRAY_FOR_EACH(lane, crew) {
		share_log_free(&lane->first_mappers);
		share_log_free(&lane->later_mappers);
		shared_tables_free(&lane->shared);
		if (lane != crew->items)
			table_walker_free(&lane->walker);
		reader_destroy(&lane->own_reader);
	}
	memory_free(&crew->items);
	crew->count = 0;
}

struct shift {
	struct lane *lane;
	void (*work)(struct lane *lane, void *context);
	void *context;
	pthread_t thread;
};

static void *run_shift(void *argument)
{
	const struct shift *shift = argument;

	shift->work(shift->lane, shift->context);
	return NULL;
}

void crew_run(struct crew *crew, void (*work)(struct lane *lane, void *context), void *context)
{
	struct reader *own = crew->items[0].reader;
	struct shift shifts[CENSUS_THREADS_MAX];
	size_t started = 1;

	for (; started < crew->count; started++) {
		shifts[started] = (struct shift){ .lane = &crew->items[started], work, context };
		if (thread_start(&shifts[started].thread, run_shift, &shifts[started]))
			break;
	}
	work(&crew->items[0], context);
	for (size_t i = 1; i < started; i++) {
		struct reader *reader = crew->items[i].reader;

		pthread_join(shifts[i].thread, NULL);
		own->missing = own->missing ?: reader->missing;
		own->oversized += reader->oversized;
		reader->oversized = 0;
	}
}

struct crew_bytes crew_memory_bytes(const struct crew *crew)
{
	struct crew_bytes bytes = { 0 };

	ARRAY_FOR_EACH(lane, crew) {
		bytes.first_mappers += (int64_t)lane->first_mappers.used;
		bytes.later_mappers += (int64_t)lane->later_mappers.used;
		bytes.total += (int64_t)lane->shared.bytes;
		if (lane != crew->items)
			bytes.total += reader_memory_bytes() + table_walker_memory_bytes();
	}
	bytes.total += bytes.first_mappers + bytes.later_mappers;
	return bytes;
}
