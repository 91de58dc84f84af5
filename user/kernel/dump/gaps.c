// SPDX-License-Identifier: MIT
/* makedumpfile chooses by struct page alone, but for pages of zeros. This retraces its choice. */
#include "kernel/dump/gaps.h"

#include "base/text.h"
#include "kernel/dump/facts.h"
#include "machine/arch.h"

/* Stale pointers lead to free and user pages, which every filtered dump leaves out. */
static bool is_allocated_by_kernel(enum page_kind kind)
{
	return kind == PAGE_SLAB || kind == PAGE_TABLE || kind == PAGE_KERNEL ||
	       kind == PAGE_LARGE_KMALLOC;
}

/* Slabs and tails keep counters in this word, so makedumpfile 1.7.2 takes some for a process's. */
static bool may_look_anonymous(struct dump_gaps *gaps, uint64_t pfn)
{
	const uint64_t page = geometry_struct_page(&gaps->geometry, pfn);
	uint64_t mapping;

	return !read_bytes(&gaps->reader, page + gaps->layout.mapping, &mapping, sizeof(mapping)) ||
	       mapping & PAGE_MAPPING_ANON;
}

static bool is_in_free_block(struct dump_gaps *gaps, uint64_t pfn)
{
	for (unsigned int order = 0; order <= gaps->layout.buddy_order_max; order++) {
		struct page_info page;

		page_find_head(&gaps->reader, &gaps->layout, pfn >> order << order, &page);
		if (page.kind == PAGE_BUDDY && page.order >= order)
			return true;
	}
	return false;
}

static bool is_kept_unless_zeros(struct dump_gaps *gaps, uint64_t pfn)
{
	struct page_info page;
	const uint64_t head = page_find_head(&gaps->reader, &gaps->layout, pfn, &page);

	if (may_look_anonymous(gaps, head) || may_look_anonymous(gaps, pfn))
		return false;
	if (page.kind == PAGE_UNREFERENCED)
		return !is_in_free_block(gaps, pfn);
	return is_allocated_by_kernel(page.kind) || page.kind == PAGE_RESERVED;
}

static bool is_in_memmap(const struct geometry *geometry, uint64_t address)
{
	return address >= geometry->vmemmap &&
	       address < arch_memmap_limit(geometry->vmemmap, geometry->table_levels,
					   geometry->struct_page_bytes);
}

static bool held_zeros(void *context, uint64_t pfn, uint64_t address)
{
	struct dump_gaps *gaps = context;
	bool answer;

	/* makedumpfile -e leaves out struct pages, whatever they hold. */
	if (gaps->is_asking || is_in_memmap(&gaps->geometry, address))
		return false;
	gaps->is_asking = true;
	answer = is_kept_unless_zeros(gaps, pfn);
	gaps->is_asking = false;
	return answer;
}

int dump_gaps_init(struct dump_gaps *gaps, struct dump *dump)
{
	*gaps = (struct dump_gaps){ .dump = dump, .geometry = dump->memory.geometry };
	if (reader_init(&gaps->reader, &dump->kmem, &gaps->geometry))
		return log_errno(-ENOMEM, "cannot read %s", dump->path);
	gaps->has_layout = page_layout_read(&gaps->reader, &gaps->layout);
	if (!gaps->has_layout)
		return 0;
	gaps->geometry.vmemmap = dump_vmemmap(dump);
	gaps->geometry.struct_page_bytes = gaps->layout.struct_page_bytes;
	dump->memory.held_zeros = held_zeros;
	dump->memory.context = gaps;
	return 0;
}

void dump_gaps_destroy(struct dump_gaps *gaps)
{
	if (gaps->dump)
		gaps->dump->memory.held_zeros = NULL;
	reader_destroy(&gaps->reader);
}

static int64_t count_absent(struct dump_gaps *gaps, const struct geometry *geometry)
{
	const uint64_t *absent = gaps->dump->memory.absent;
	int64_t pages = 0;

	gaps->is_asking = true;
	for (size_t slot = 0; gaps->has_layout && slot < DUMP_ABSENT_SLOTS; slot++) {
		struct page_info page;

		if (!absent[slot] || !geometry_range(geometry, absent[slot] - 1))
			continue;
		page_find_head(&gaps->reader, &gaps->layout, absent[slot] - 1, &page);
		pages += is_allocated_by_kernel(page.kind);
	}
	gaps->is_asking = false;
	return pages;
}

int dump_gaps_note(struct dump_gaps *gaps, const struct geometry *geometry,
		   struct snapshot *snapshot)
{
	const struct dump *dump = gaps->dump;
	const int64_t absent = count_absent(gaps, geometry);
	const char *damage = dump_pages_damage(dump->memory.pages);
	int err = 0;

	if (damage)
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
