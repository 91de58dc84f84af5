// SPDX-License-Identifier: MIT
/* The made-up machine's memory, the guard on it, and its census. */
#include "account/madeup.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "account/madeup_entries.h"
#include "base/cleanup.h"

#define OBJECT_ALIGN 64

static uint64_t landings[MADEUP_THREADS][KMEM_READ_MAX_BYTES / sizeof(uint64_t)];

static uint64_t described_pages(const struct geometry *geometry)
{
	return roundup(geometry_end_pfn(geometry), SECTION_PAGES);
}

void *madeup_at(struct madeup *machine, uint64_t address)
{
	const struct geometry *geometry = &machine->geometry;
	uint64_t pfn = (address - geometry->direct_map) >> PAGE_SHIFT;

	if (address >= geometry->vmemmap)
		return machine->struct_pages + (address - geometry->vmemmap);
	if (!machine->frames[pfn])
		machine->frames[pfn] = calloc(1, PAGE_BYTES);
	assert_non_null(machine->frames[pfn]);
	return machine->frames[pfn] + address % PAGE_BYTES;
}

static bool overlaps(struct pfn_range range, uint64_t first, uint64_t last)
{
	return first < range.end && last >= range.start;
}

static void read_struct_pages(struct madeup *machine, struct kmem_read *read)
{
	uint64_t offset = read->address - machine->geometry.vmemmap;
	uint64_t last = (offset + read->bytes - 1) / MADEUP_STRUCT_PAGE_BYTES;

	read->failed = last >= described_pages(&machine->geometry) ||
		       overlaps(machine->unreadable, offset / MADEUP_STRUCT_PAGE_BYTES, last);
	if (read->failed)
		memset(read->to, 0, read->bytes);
	else
		memcpy(read->to, machine->struct_pages + offset, read->bytes);
}

static void read_frame(struct madeup *machine, struct kmem_read *read)
{
	uint64_t pfn = (read->address - machine->geometry.direct_map) >> PAGE_SHIFT;

	assert_true(read->address % PAGE_BYTES + read->bytes <= PAGE_BYTES);
	if (!geometry_range(&machine->geometry, pfn))
		fail_msg("%#" PRIx64 " was read, and is not online RAM", read->address);
	if (overlaps(machine->forbidden, pfn, pfn) ||
	    madeup_has_flag(machine, pfn, "pageflags.PG_hwpoison"))
		fail_msg("frame %" PRIu64 " was read, and is poisoned or forbidden", pfn);
	if (read->bytes == PAGE_BYTES && !madeup_may_be_table(machine, pfn))
		fail_msg("frame %" PRIu64 " was copied, and is not a page table", pfn);
	if (machine->frames[pfn])
		memcpy(read->to, madeup_at(machine, read->address), read->bytes);
	else
		memset(read->to, 0, read->bytes);
	read->failed = false;
}

static void read_memory(void *context, struct kmem_read *reads, size_t count)
{
	struct madeup *machine = context;
	const struct geometry *geometry = &machine->geometry;

	for (struct kmem_read *read = reads; read < reads + count; read++) {
		assert_in_range(read->bytes, 1, KMEM_READ_MAX_BYTES);
		if (machine->meddle)
			machine->meddle(machine, read);
		if (read->address >= geometry->vmemmap &&
		    read->address < geometry_struct_page(geometry, described_pages(geometry)))
			read_struct_pages(machine, read);
		else
			read_frame(machine, read);
	}
}

/* The steps of the real scan, on the struct pages of `scanned`. */
static _Thread_local struct madeup *scanned;

#define scan_view(address) ((const volatile __u64 *)madeup_at(scanned, address))
#define scan_strides(scan, times)                                                                  \
	for (__u64 left = times; left-- && !scan_stride(&(scan)->pattern);)
#include "bpf/scan.bpf.h"

static const struct page_scan *scan_struct_pages(void *context, const struct scan_request *request)
{
	static _Thread_local struct page_scan scan;
	const uint64_t last = request->pfn + request->pages - 1;

	scanned = context;
	assert_in_range(request->pages, 1, SCAN_PAGES_MAX);
	assert_int_equal(request->pfn / SECTION_PAGES, last / SECTION_PAGES);
	if (scanned->meddle)
		scanned->meddle(scanned, &(struct kmem_read){
						 .address = request->address,
						 .bytes = request->pages * MADEUP_STRUCT_PAGE_BYTES,
					 });
	if (last >= described_pages(&scanned->geometry) ||
	    overlaps(scanned->unreadable, request->pfn, last))
		return NULL;
	scan.request = *request;
	scan.done_pages = scan.count = 0;
	while (!scan_step(&scan))
		;
	return &scan;
}

static bool no_symbol(UNUSED void *context, UNUSED uint64_t address, UNUSED char *name,
		      UNUSED size_t name_bytes)
{
	return false;
}

static const struct kmem *find_twin(void *context, size_t index)
{
	struct madeup *machine = context;

	if (index >= ARRAY_SIZE(machine->twins))
		return NULL;
	machine->twins[index] = machine->kmem;
	if (machine->kmem.landing)
		machine->twins[index].landing = (uint8_t *)landings[1 + index];
	return &machine->twins[index];
}

uint64_t madeup_object(struct madeup *machine, size_t bytes)
{
	uint64_t align = OBJECT_ALIGN, object;

	while (align < bytes)
		align *= 2;
	object = roundup(machine->next_object, align);
	machine->next_object = object + align;
	assert_true(machine->next_object <= machine->objects + (PAGE_BYTES << MADEUP_SLAB_ORDER));
	return object;
}

void madeup_new_file(struct madeup *machine, unsigned int mode)
{
	const uint64_t inode = madeup_object(machine, OBJECT_ALIGN);

	machine->file = inode + madeup_value(machine, "inode.i_data");
	madeup_set(machine, machine->file, "address_space.host", inode);
	madeup_set(machine, inode, "inode.i_mapping", machine->file);
	madeup_set(machine, inode, "inode.i_mode", mode);
	madeup_set(machine, inode, "inode.i_nlink", 1);
}

static void add_ram(struct madeup *machine, const struct ram_range *ram)
{
	struct geometry *geometry = &machine->geometry;

	for (; ram->end; ram++) {
		int64_t pages = (int64_t)(ram->end - ram->start);

		*ARRAY_PUSH(&geometry->ram) = *ram;
		*ARRAY_PUSH(&machine->counters.zones) = (struct zone){
			.node = ram->node,
			.start_pfn = (int64_t)ram->start,
			.spanned = pages,
			.present = pages,
		};
	}
	machine->struct_pages = calloc(described_pages(geometry), MADEUP_STRUCT_PAGE_BYTES);
	machine->frames = calloc(described_pages(geometry), sizeof(*machine->frames));
	assert_true(machine->struct_pages && machine->frames);

	machine->next_pfn = geometry->ram.items[0].start;
	madeup_describe(machine, 0, USE_BUDDY, 0);
	ARRAY_FOR_EACH(range, &geometry->ram)
		for (uint64_t pfn = range->start; pfn < range->end; pfn++)
			memmove(machine->struct_pages + pfn * MADEUP_STRUCT_PAGE_BYTES,
				machine->struct_pages, MADEUP_STRUCT_PAGE_BYTES);
}

struct madeup *madeup_new_with(enum dialect dialect, unsigned int levels,
			       const struct ram_range *ram)
{
	struct madeup *machine = malloc(sizeof(*machine));
	struct geometry *geometry = &machine->geometry;
	uint64_t slab;

	assert_non_null(machine);
	*machine = (struct madeup){
		.dialect = dialect,
		.kmem = {
			.context = machine,
			.read = read_memory,
			.field = madeup_field,
			.constant = madeup_constant,
			.symbol = no_symbol,
			.twin = find_twin,
		},
		.geometry = {
			.struct_page_bytes = MADEUP_STRUCT_PAGE_BYTES,
			.table_levels = MIN(levels, TABLE_LEVELS_MAX),
		},
		.options.budget_bytes = GIB,
		.buddy_order_max = 10,
	};
	madeup_place_kernel(machine);
	machine->kmem.scan = dialect == LINUX_6_1 ? NULL : scan_struct_pages;
	machine->kmem.landing = dialect == LINUX_6_1 ? NULL : (uint8_t *)landings[0];
	add_ram(machine, ram);

	slab = madeup_block(machine, USE_SLAB, MADEUP_SLAB_ORDER);
	machine->objects = machine->next_object = geometry_direct(geometry, slab);
	machine->cache = madeup_object(machine, OBJECT_ALIGN);
	madeup_set(machine, machine->cache, "kmem_cache.size", PAGE_BYTES);
	madeup_describe(machine, slab, USE_SLAB, MADEUP_SLAB_ORDER);
	madeup_new_file(machine, S_IFREG);

	/* In the slab's second page, so that only a tail leads to it. */
	machine->self.address = madeup_object(machine, PAGE_BYTES);
	machine->self.mm = madeup_process(machine, 1);
	machine->kernel_mm = KERNEL_ROOT_FIRST ? machine->self.mm : madeup_space(machine);
	geometry->root_table_pfn =
		(madeup_get(machine, machine->kernel_mm, "mm_struct.pgd") - geometry->direct_map) >>
		PAGE_SHIFT;
	/* A root of the kernel's own lies in the image, and a made-up machine has no image. */
	if (!KERNEL_ROOT_FIRST)
		madeup_describe(machine, geometry->root_table_pfn, USE_TABLE, 0);
	return machine;
}

struct madeup *madeup_new(enum dialect dialect)
{
	return madeup_new_with(dialect, 4, (struct ram_range[]){ { 0, MADEUP_PAGES, 0 }, { 0 } });
}

void madeup_free(struct madeup **variable)
{
	struct madeup *machine = *variable;

	for (uint64_t pfn = geometry_end_pfn(&machine->geometry); pfn--;)
		if (machine->frames[pfn])
			free(machine->frames[pfn]);
	free(machine->frames);
	free(machine->struct_pages);
	snapshot_free(&machine->snapshot);
	tasks_free(&machine->tasks);
	counters_free(&machine->counters);
	geometry_free(&machine->geometry);
	memory_free(variable);
}

static int read_counters(void *context, struct counters *out)
{
	const struct madeup *counted = context;

	*out = counted->counters;
	out->page_bytes = PAGE_BYTES;
	out->zones.any = (struct array){ 0 };
	ARRAY_FOR_EACH(zone, &counted->counters.zones)
		*ARRAY_PUSH(&out->zones) = *zone;
	return 0;
}

int madeup_try_census(struct madeup *machine)
{
	const struct machine view = {
		.kmem = &machine->kmem,
		.geometry = &machine->geometry,
		.roots = machine->roots,
		.tasks = &machine->tasks,
		.read_counters = read_counters,
		.context = machine,
	};

	snapshot_free(&machine->snapshot);
	machine->snapshot = snapshot_new();
	assert_non_null(machine->snapshot);
	return census_take(&view, &machine->options, machine->snapshot);
}

static void assert_adds_up(const struct sheet *sheet)
{
	int64_t sum = 0;

	for (enum line line = 0; line < LINE_COUNT; line++) {
		if (sheet->lines[line] < 0)
			fail_msg("%s is %" PRId64, line_infos[line].name, sheet->lines[line]);
		sum += sheet->lines[line];
	}
	assert_true(sheet->over_accounted >= 0);
	assert_int_equal(sum - sheet->over_accounted, sheet->physical);
}

const struct snapshot *madeup_census(struct madeup *machine)
{
	int64_t present = 0;

	assert_int_equal(madeup_try_census(machine), 0);
	ARRAY_FOR_EACH(zone, &machine->counters.zones)
		present += zone->present;
	assert_int_equal(machine->snapshot->sheet.physical, bytes_of(present));
	assert_adds_up(&machine->snapshot->sheet);
	ARRAY_FOR_EACH(node, &machine->snapshot->nodes)
		assert_adds_up(&node->sheet);
	return machine->snapshot;
}

void assert_sheet(struct madeup *machine, const int64_t pages[LINE_COUNT])
{
	const struct sheet *sheet = &madeup_census(machine)->sheet;
	const int64_t own[LINE_COUNT] = {
		[LINE_KERNEL_SLAB] = 1 << MADEUP_SLAB_ORDER,
		[LINE_KERNEL_PAGE_TABLES] = machine->tables,
	};

	/* The sheet adds up, so free.buddy is right if the rest is. */
	assert_int_equal(sheet->over_accounted, 0);
	for (enum line line = 0; line < LINE_COUNT; line++)
		if (line != LINE_FREE_BUDDY &&
		    sheet->lines[line] != bytes_of(pages[line] + own[line]))
			fail_msg("%s has %" PRId64 " pages, not %" PRId64, line_infos[line].name,
				 sheet->lines[line] / bytes_of(1), pages[line] + own[line]);
}

const struct process *madeup_row(const struct madeup *machine, int64_t pid)
{
	ARRAY_FOR_EACH(process, &machine->snapshot->processes)
		if (process->pid == pid)
			return process;
	fail_msg("process %" PRId64 " has no row", pid);
	abort();
}
