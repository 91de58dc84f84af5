// SPDX-License-Identifier: MIT
/* Writes the made-up machine's struct pages and page tables, as each kernel would. */
#include "account/madeup.h"

#include <string.h>

#include "account/madeup_entries.h"

#define LIST_POISON 0xdead000000000100ULL
#define NO_TYPE 0xffffffffU
#define MM_BYTES 128
#define CHARGED_TO_KERNEL 2
#define MAPPING_ANON 1
#define MAPPING_MOVABLE 2

static uint64_t flag(const struct madeup *machine, const char *name)
{
	return 1ULL << madeup_value(machine, name);
}

static uint64_t struct_page(const struct madeup *machine, uint64_t pfn)
{
	return geometry_struct_page(&machine->geometry, pfn);
}

bool madeup_has_flag(struct madeup *machine, uint64_t pfn, const char *name)
{
	return madeup_get(machine, struct_page(machine, pfn), "page.flags") & flag(machine, name);
}

static void add_flag(struct madeup *machine, uint64_t page, const char *name)
{
	madeup_set(machine, page, "page.flags",
		   madeup_get(machine, page, "page.flags") | flag(machine, name));
}

static void add(struct madeup *machine, uint64_t object, const char *path, uint64_t amount)
{
	madeup_set(machine, object, path, madeup_get(machine, object, path) + amount);
}

static uint32_t type_word(const struct madeup *machine, const char *name, uint32_t old_bit)
{
	return machine->dialect == LINUX_6_1 ? ~old_bit :
					       (uint32_t)madeup_value(machine, name) << 24;
}

static void set_type(struct madeup *machine, uint64_t page, const char *name, uint32_t old_bit)
{
	madeup_set(machine, page, "page._mapcount", type_word(machine, name, old_bit));
}

/* Upper tables and the kernel's own can be plain allocations, so this only rules the rest out. */
bool madeup_may_be_table(struct madeup *machine, uint64_t pfn)
{
	uint64_t page = struct_page(machine, pfn);
	uint32_t type = madeup_get(machine, page, "page._mapcount");
	uint32_t table = type_word(machine, "pagetype.PGTY_table", 0x200);
	bool old = machine->dialect == LINUX_6_1;

	if (old && madeup_has_flag(machine, pfn, "pageflags.PG_slab"))
		return false;
	if (old ? (type | table) == table : type >> 24 == table >> 24)
		return true;
	return type != type_word(machine, "pagetype.PGTY_buddy", 0x80) &&
	       (old || type != type_word(machine, "pagetype.PGTY_slab", 0)) &&
	       !(madeup_get(machine, page, "page.lru") & 1) &&
	       !madeup_has_flag(machine, pfn, "pageflags.PG_lru") &&
	       (madeup_get(machine, page, "page._refcount") ||
		madeup_get(machine, page, "page.mapping") ||
		madeup_has_flag(machine, pfn, "pageflags.PG_reserved"));
}

static void make_compound(struct madeup *machine, uint64_t head, unsigned int order)
{
	uint64_t second = head + MADEUP_STRUCT_PAGE_BYTES,
		 bytes = MADEUP_STRUCT_PAGE_BYTES << order;

	add_flag(machine, head, "pageflags.PG_head");
	/* 7.x keeps a mask in a tail, where the others keep the head's address. */
	for (uint64_t tail = second; tail < head + bytes; tail += MADEUP_STRUCT_PAGE_BYTES)
		madeup_set(machine, tail, "page.lru",
			   (machine->dialect == LINUX_7 ? -bytes : head) | 1);
	if (machine->dialect == LINUX_6_1) {
		madeup_set(machine, second, "page.compound_dtor", 1);
		madeup_set(machine, second, "page.compound_order", order);
		madeup_set(machine, second, "page.compound_mapcount", -1);
	} else {
		madeup_set(machine, head, "folio._flags_1", order);
		madeup_set(machine, head, "folio._large_mapcount", -1);
		madeup_set(machine, head, "folio._entire_mapcount", -1);
	}
}

static void put_on_list(struct madeup *machine, uint64_t page)
{
	madeup_set(machine, page, "page.lru", machine->geometry.direct_map);
	madeup_set(machine, page, "page.lru.prev", machine->geometry.direct_map);
}

static void describe_user_page(struct madeup *machine, uint64_t page, enum use use)
{
	put_on_list(machine, page);
	add_flag(machine, page, "pageflags.PG_lru");
	add_flag(machine, page, "pageflags.PG_uptodate");
	if (use != USE_FILE && use != USE_TRUNCATED)
		add_flag(machine, page, "pageflags.PG_swapbacked");
	/* On a file's page the same bit is the file system's own. */
	if (use == USE_SWAP_CACHE || use == USE_TRUNCATED)
		add_flag(machine, page, "pageflags.PG_swapcache");
	if (use != USE_TRUNCATED)
		madeup_set(machine, page, "page.mapping",
			   use >= USE_FILE ? machine->file : machine->objects | MAPPING_ANON);
}

static void describe_head(struct madeup *machine, uint64_t page, enum use use, unsigned int order)
{
	bool old = machine->dialect == LINUX_6_1;

	switch (use) {
	case USE_BUDDY:
		set_type(machine, page, "pagetype.PGTY_buddy", 0x80);
		madeup_set(machine, page, "page.private", order);
		put_on_list(machine, page);
		break;
	case USE_PERCPU:
		put_on_list(machine, page);
		break;
	case USE_RESERVED:
		add_flag(machine, page, "pageflags.PG_reserved");
		break;
	case USE_POISONED:
		add_flag(machine, page, "pageflags.PG_hwpoison");
		break;
	case USE_TABLE:
		set_type(machine, page, "pagetype.PGTY_table", 0x200);
		break;
	case USE_BALLOON:
		set_type(machine, page, "pagetype.PGTY_offline", 0x100);
		break;
	case USE_CHARGED:
		madeup_set(machine, page, "page.memcg_data", machine->objects | CHARGED_TO_KERNEL);
		break;
	case USE_SLAB:
		set_type(machine, page, "pagetype.PGTY_slab", 0);
		if (old)
			add_flag(machine, page, "pageflags.PG_slab");
		madeup_set(machine, page, "slab.slab_cache", machine->cache);
		madeup_set(machine, page, "page._refcount", machine->dialect != LINUX_7);
		break;
	case USE_ZSMALLOC:
		set_type(machine, page, "pagetype.PGTY_zsmalloc", 0);
		if (machine->dialect != LINUX_7)
			madeup_set(machine, page, "page.mapping",
				   machine->objects | MAPPING_MOVABLE);
		break;
	case USE_PAGE_POOL:
		madeup_set(machine, page, "page.lru", 0xdead000000000040 | 5 << 7);
		madeup_set(machine, page, "page.pp", machine->objects);
		break;
	case USE_HUGETLB:
		set_type(machine, page, "pagetype.PGTY_hugetlb", 0);
		if (old)
			madeup_set(machine, page + MADEUP_STRUCT_PAGE_BYTES, "page.compound_dtor",
				   2);
		madeup_set(machine, page, "page._refcount", 0);
		put_on_list(machine, page);
		break;
	default:
		if (use >= USE_SWAP_CACHE)
			describe_user_page(machine, page, use);
	}
}

void madeup_describe(struct madeup *machine, uint64_t pfn, enum use use, unsigned int order)
{
	uint64_t head = struct_page(machine, pfn);
	uint8_t *first = madeup_at(machine, head);

	memset(first, 0, MADEUP_STRUCT_PAGE_BYTES);
	madeup_set(machine, head, "page.lru", LIST_POISON);
	madeup_set(machine, head, "page._mapcount", NO_TYPE);
	for (size_t i = 1; i < 1U << order; i++)
		memcpy(first + i * MADEUP_STRUCT_PAGE_BYTES, first, MADEUP_STRUCT_PAGE_BYTES);
	madeup_set(machine, head, "page._refcount", use >= USE_PLAIN);
	if (order && use >= USE_COMPOUND)
		make_compound(machine, head, order);
	describe_head(machine, head, use, order);
	if (use == USE_POISONED)
		machine->counters.corrupted += bytes_of(1);
}

uint64_t madeup_block(struct madeup *machine, enum use use, unsigned int order)
{
	uint64_t pfn = roundup(machine->next_pfn, 1ULL << order);

	machine->next_pfn = pfn + (1ULL << order);
	assert_non_null(geometry_range(&machine->geometry, machine->next_pfn - 1));
	madeup_describe(machine, pfn, use, order);
	return pfn;
}

static uint64_t new_table(struct madeup *machine, unsigned int level)
{
	unsigned int typed_levels = machine->dialect == LINUX_6_1  ? 2 :
				    machine->dialect == LINUX_6_12 ? 3 :
								     5;

	machine->tables++;
	return madeup_block(machine, level <= typed_levels ? USE_TABLE : USE_PLAIN, 0);
}

uint64_t madeup_space(struct madeup *machine)
{
	uint64_t mm = madeup_object(machine, MM_BYTES);
	uint64_t root = new_table(machine, machine->geometry.table_levels);

	madeup_set(machine, struct_page(machine, root),
		   machine->dialect == LINUX_6_1 ? "page.pt_mm" : "ptdesc.pt_mm", mm);
	madeup_set(machine, mm, "mm_struct.pgd", geometry_direct(&machine->geometry, root));
	madeup_set(machine, mm, "mm_struct.mm_users", 1);
	madeup_set(machine, mm, SPACE_SERIAL, root);
	return mm;
}

void madeup_thread(struct madeup *machine, uint32_t pid, uint64_t mm)
{
	*ARRAY_PUSH(&machine->tasks.list) =
		(struct task){ .pid = pid, .mm = mm, .comm = "made-up" };
}

uint64_t madeup_process(struct madeup *machine, uint32_t pid)
{
	uint64_t mm = madeup_space(machine);

	madeup_thread(machine, pid, mm);
	return mm;
}

uint64_t *madeup_entry(struct madeup *machine, uint64_t mm, uint64_t address, unsigned int level)
{
	uint64_t table = madeup_get(machine, mm, "mm_struct.pgd");

	for (unsigned int at = machine->geometry.table_levels;; at--) {
		uint64_t *entry =
			(uint64_t *)madeup_at(machine, table) + (address >> (3 + 9 * at)) % 512;

		if (at == level)
			return entry;
		if (!*entry) {
			*entry = new_table(machine, at - 1) << PAGE_SHIFT | MADEUP_TABLE_BITS;
			add(machine, mm, "mm_struct.pgtables_bytes", PAGE_BYTES);
		}
		table = machine->geometry.direct_map + (*entry & ENTRY_ADDRESS_MASK);
	}
}

void madeup_count_mapping(struct madeup *machine, uint64_t pfn, unsigned int level)
{
	uint64_t head = pfn;

	while (madeup_get(machine, struct_page(machine, head), "page.lru") & 1)
		head &= head - 1;
	if (level == 1)
		add(machine, struct_page(machine, pfn), "page._mapcount", 1);
	else if (machine->dialect == LINUX_6_1)
		add(machine, struct_page(machine, head + 1), "page.compound_mapcount", 1);
	else
		add(machine, struct_page(machine, head), "folio._entire_mapcount", 1);
	if (machine->dialect != LINUX_6_1 && madeup_has_flag(machine, head, "pageflags.PG_head"))
		add(machine, struct_page(machine, head), "folio._large_mapcount", 1);
}

uint64_t *madeup_map(struct madeup *machine, uint64_t mm, uint64_t address, uint64_t pfn,
		     unsigned int level)
{
	uint64_t *entry = madeup_entry(machine, mm, address, level);

	*entry = madeup_leaf(pfn, level);
	madeup_count_mapping(machine, pfn, level);
	add(machine, mm, "mm_struct.total_vm", level > 1 ? HUGE_PAGES : 1);
	return entry;
}
