// SPDX-License-Identifier: MIT
/* Reads the kernel's log from its ring buffer. None of its text gets into a snapshot but names. */
#include <string.h>

#include "kernel/dump/facts.h"
#include "kernel/proc/kill_log.h"

#define RING_BITS_MAX 31
#define RECORDS_MAX (1 << 21)
#define TEXT_BYTES 1024
#define PRB_ID_MASK (UINT64_MAX >> 2)
#define NO_DATA 1 /* in the position of a block */

#define PANIC "Kernel panic - not syncing: "

struct ring {
	struct dump *dump;
	struct reader *reader;
	uint64_t descriptors, infos, count;
	uint64_t data, data_bytes;
};

/* A block starts with its record's id. One that would wrap around lies at the ring's start. */
static bool read_text(const struct ring *ring, uint64_t id, uint64_t info, char text[TEXT_BYTES])
{
	struct reader *reader = ring->reader;
	const uint64_t descriptor =
		ring->descriptors + id % ring->count * field_bytes(reader, "prb_desc");
	const uint64_t begin = read_field(reader, descriptor, "prb_desc.text_blk_lpos.begin");
	const uint64_t last = read_field(reader, descriptor, "prb_desc.text_blk_lpos.next") - 1;
	const size_t bytes = MIN(read_field(reader, info, "printk_info.text_len"), TEXT_BYTES - 1);
	const bool wraps = begin / ring->data_bytes != last / ring->data_bytes;
	uint64_t block = ring->data + (wraps ? 0 : begin % ring->data_bytes);

	/* Before Linux 6.18, so does one that would end with the ring. */
	if (read_word(reader, block) != id ||
	    (!wraps && (last + 1) % ring->data_bytes == 0 && read_word(reader, ring->data) == id))
		block = ring->data;
	text[bytes] = '\0';
	return !(begin & NO_DATA) && read_word(reader, block) == id &&
	       read_bytes(reader, block + sizeof(id), text, bytes);
}

/* The two panics of mm/oom_kill.c: for panic_on_oom, and for want of a victim. */
static void note_panic(struct snapshot *snapshot, const char *reason, const struct kill_log *log)
{
	const bool oom = strncmp(reason, "Out of memory", strlen("Out of memory")) == 0 ||
			 strncmp(reason, "System is deadlocked on memory",
				 strlen("System is deadlocked on memory")) == 0;

	/* The report before it gives a limit only for a cgroup. */
	snapshot->panic = !oom				? PANIC_OTHER :
			  log->pending.limit != UNKNOWN ? PANIC_CGROUP_OOM :
							  PANIC_OOM;
	if (oom && log->pending.limit != UNKNOWN)
		snapshot->panic_cgroup = names_add(&snapshot->names, log->pending.limit_cgroup);
}

static int parse_record(const struct ring *ring, uint64_t id, struct kill_log *log)
{
	struct reader *reader = ring->reader;
	const uint64_t info = ring->infos + id % ring->count * field_bytes(reader, "printk_info");
	char text[TEXT_BYTES];

	/* What programs write to the log has another facility. */
	if (read_field(reader, info, "printk_info.facility") || !read_text(ring, id, info, text))
		return 0;
	if (!log->snapshot->panic && strncmp(text, PANIC, strlen(PANIC)) == 0)
		note_panic(log->snapshot, text + strlen(PANIC), log);
	return kill_log_take(log, text,
			     MAX(dump_figure(ring->dump, info, "printk_info.ts_nsec"), 0));
}

int dump_read_log(struct dump *dump, struct snapshot *snapshot)
{
	struct reader *reader = &dump->reader;
	const uint64_t buffer =
		read_word(reader, dump_pages_number(dump->memory.pages, "SYMBOL(prb)"));
	const struct ring ring = {
		.dump = dump,
		.reader = reader,
		.descriptors = read_field(reader, buffer, "printk_ringbuffer.desc_ring.descs"),
		.infos = read_field(reader, buffer, "printk_ringbuffer.desc_ring.infos"),
		.count = 1ULL << MIN(read_field(reader, buffer,
						"printk_ringbuffer.desc_ring.count_bits"),
				     RING_BITS_MAX),
		.data = read_field(reader, buffer, "printk_ringbuffer.text_data_ring.data"),
		.data_bytes = 1ULL << MIN(read_field(reader, buffer,
						     "printk_ringbuffer.text_data_ring.size_bits"),
					  RING_BITS_MAX),
	};
	const uint64_t head = read_field(reader, buffer, "printk_ringbuffer.desc_ring.head_id");
	const uint64_t tail = read_field(reader, buffer, "printk_ringbuffer.desc_ring.tail_id");
	const uint64_t newest = ring.infos + head % ring.count * field_bytes(reader, "printk_info");
	int64_t uptime_ns = dump_uptime_ns(dump);
	struct kill_log log = { .snapshot = snapshot, .shares_our_pids = true };
	int err = 0;

	if (!ring.descriptors || !ring.data)
		return snapshot_add_blind_spot(
			snapshot,
			"The kernel's log cannot be read, so its OOM kills and any panic are unknown.");
	/* A panic writes to the log until the end. */
	if (uptime_ns == UNKNOWN)
		uptime_ns = MAX(dump_figure(dump, newest, "printk_info.ts_nsec"), 0);
	log.boot_ns = MAX(snapshot->time_ns - uptime_ns, 0);
	kill_log_begin(&log);
	for (uint64_t back = MIN(MIN((head - tail) & PRB_ID_MASK, ring.count - 1), RECORDS_MAX) + 1;
	     back-- && !err;)
		err = parse_record(&ring, (head - back) & PRB_ID_MASK, &log);
	names_free(&log.names);
	return err ? log_errno(err, "cannot read the kernel's log") : 0;
}
