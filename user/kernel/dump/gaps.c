// SPDX-License-Identifier: MIT
/* Says what a dump lacked of all that was asked of it. */
#include "account/decode/page.h"
#include "base/text.h"
#include "kernel/dump/facts.h"

/* Stale pointers lead to free and user pages, which every filtered dump leaves out. */
static bool was_kernel_memory(struct reader *reader, const struct page_layout *layout, uint64_t pfn)
{
	struct page_info page;

	page_find_head(reader, layout, pfn, &page);
	return page.kind == PAGE_SLAB || page.kind == PAGE_TABLE || page.kind == PAGE_KERNEL ||
	       page.kind == PAGE_LARGE_KMALLOC;
}

static int64_t count_absent(struct dump *dump, const struct geometry *geometry)
{
	struct page_layout layout;
	struct reader reader;
	int64_t pages = 0;

	if (reader_init(&reader, &dump->kmem, geometry))
		return -ENOMEM;
	if (page_layout_read(&reader, &layout))
		for (size_t slot = 0; slot < DUMP_ABSENT_SLOTS; slot++)
			pages += dump->memory.absent[slot] &&
				 geometry_range(geometry, dump->memory.absent[slot] - 1) &&
				 was_kernel_memory(&reader, &layout, dump->memory.absent[slot] - 1);
	reader_destroy(&reader);
	return pages;
}

int dump_note_gaps(struct dump *dump, const struct geometry *geometry, struct snapshot *snapshot)
{
	const int64_t absent = count_absent(dump, geometry);
	const char *damage = dump_pages_damage(dump->memory.pages);
	int err = absent < 0 ? -ENOMEM : 0;

	if (!err && damage)
		err = snapshot_add_blind_spot(
			snapshot,
			"Some pages of the dump are damaged (%s): what they held has no name or holder.",
			damage);
	if (!err && absent)
		err = snapshot_add_blind_spot(
			snapshot,
			"At least %s of the kernel's own memory was needed and is not in the dump: processes, holders and names may be missing. A newer makedumpfile, or a lower -d, leaves out less.",
			text_size(absent * (int64_t)PAGE_BYTES).text);
	if (!err && dump->exports.list.count)
		err = snapshot_add_blind_spot(
			snapshot,
			"The dumped kernel lacks CONFIG_KALLSYMS_ALL, so its modules, BPF objects, swap, pressure and some limits are unknown.");
	return err ? log_errno(err, "cannot list the blind spots") : 0;
}
