// SPDX-License-Identifier: MIT
/* Finds out from BTF how this kernel lays out and encodes struct page. */
#include "account/decode/page.h"

static const struct {
	const char *byte_value;
	const char *inverted_bit;
	uint32_t inverted_macro;
} type_names[PAGE_TYPED_KINDS] = {
	[PAGE_BUDDY] = { "pagetype.PGTY_buddy", "pagetype.PG_buddy", PG_BUDDY },
	[PAGE_OFFLINE] = { "pagetype.PGTY_offline", "pagetype.PG_offline", PG_OFFLINE },
	[PAGE_TABLE] = { "pagetype.PGTY_table", "pagetype.PG_table", PG_TABLE },
	[PAGE_GUARD] = { "pagetype.PGTY_guard", "pagetype.PG_guard", PG_GUARD },
	[PAGE_HUGETLB] = { "pagetype.PGTY_hugetlb", "pagetype.PG_hugetlb", PG_HUGETLB },
	[PAGE_SLAB] = { "pagetype.PGTY_slab", "pagetype.PG_slab", 0 },
	[PAGE_ZSMALLOC] = { "pagetype.PGTY_zsmalloc", "pagetype.PG_zsmalloc", 0 },
	[PAGE_UNACCEPTED] = { "pagetype.PGTY_unaccepted", "", 0 },
	[PAGE_LARGE_KMALLOC] = { "pagetype.PGTY_large_kmalloc", "", 0 },
	[PAGE_TASK_FRAG] = { "pagetype.PGTY_task_frag", "", 0 },
};

static void read_types(struct reader *reader, struct page_layout *layout)
{
	bool by_byte = constant_or(reader, type_names[PAGE_BUDDY].byte_value, 0);
	bool narrow = constant_or(reader, type_names[PAGE_BUDDY].inverted_bit, 0) & PAGE_TYPE_BASE;
	uint32_t base = narrow ? PAGE_TYPE_NARROW_BASE : PAGE_TYPE_BASE;

	for (size_t kind = 0; kind < PAGE_TYPED_KINDS; kind++) {
		uint32_t code = by_byte ? constant_or(reader, type_names[kind].byte_value, 0) :
					  constant_or(reader, type_names[kind].inverted_bit,
						      type_names[kind].inverted_macro);

		if (!code)
			layout->types[kind] = (struct type_test){ 0, 1 }; /* matches nothing */
		else if (by_byte)
			layout->types[kind] = (struct type_test){ 0xffU << PAGE_TYPE_BYTE_SHIFT,
								  code << PAGE_TYPE_BYTE_SHIFT };
		else
			layout->types[kind] = (struct type_test){ base | code, base };
	}
	/* Until Linux 5.11 a type, and not a bit of the charge, tells the kernel's charged pages.
	 */
	if (has_field(reader, "page.mem_cgroup")) {
		layout->charged_type = (struct type_test){ base | OLD_PG_KMEMCG, base };
		layout->types[PAGE_TABLE].mask = base | OLD_PG_TABLE;
		layout->types[PAGE_GUARD].mask = base | OLD_PG_GUARD;
	}
}

static uint64_t flag(struct reader *reader, const char *path)
{
	return 1ULL << (uint64_t)constant(reader, path) % 64;
}

static uint64_t optional_flag(struct reader *reader, const char *path)
{
	return constant_or(reader, path, -1) < 0 ? 0 : flag(reader, path);
}

static uint32_t optional_offset(struct reader *reader, const char *path)
{
	return has_field(reader, path) ? field_offset(reader, path) : 0;
}

static void read_compound_fields(struct reader *reader, struct page_layout *layout)
{
	uint32_t second = layout->struct_page_bytes;

	/* 6.1 has these in the second struct page; later kernels in struct folio. */
	if (has_field(reader, "page.compound_order")) {
		layout->order = second + field_offset(reader, "page.compound_order");
		layout->destructor = second + field_offset(reader, "page.compound_dtor");
		layout->entire_mapcount = second + field_offset(reader, "page.compound_mapcount");
	} else {
		layout->order = field_offset(reader, "folio._folio_order|folio._flags_1");
		layout->destructor = optional_offset(reader, "folio._folio_dtor");
		layout->entire_mapcount =
			field_offset(reader, "folio._entire_mapcount|folio._compound_mapcount");
		layout->large_mapcount = optional_offset(reader, "folio._large_mapcount");
	}
	if (layout->destructor)
		layout->hugetlb_destructor =
			constant_or(reader, "compound_dtor_id.HUGETLB_PAGE_DTOR", UINT8_MAX);
}

/* A zone has a free list for each order. Ubuntu's arm64 kernels go up to 13, and RHEL's to 12. */
static uint8_t buddy_order_max(struct reader *reader)
{
	uint64_t orders;

	if (!has_field(reader, "zone.free_area") || !has_field(reader, "free_area"))
		return BUDDY_ORDER_USUAL;
	orders = field_bytes(reader, "zone.free_area") / MAX(field_bytes(reader, "free_area"), 1);
	return MIN(orders - 1, SECTION_SHIFT);
}

static bool fits(const struct page_layout *layout)
{
	const uint32_t words[] = { layout->link + sizeof(uint64_t),
				   layout->mapping,
				   layout->private,
				   layout->memcg_data,
				   layout->slab_cache,
				   layout->slab_counters,
				   layout->pool };
	const uint32_t compound[] = { layout->order, layout->entire_mapcount,
				      layout->large_mapcount, layout->destructor };
	size_t bytes = layout->struct_page_bytes;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (words[i] + sizeof(uint64_t) > bytes)
			return false;
	for (size_t i = 0; i < ARRAY_SIZE(compound); i++)
		if (compound[i] + sizeof(uint32_t) > 2 * bytes)
			return false;
	return bytes <= STRUCT_PAGE_BYTES_MAX &&
	       MAX(layout->type, layout->refcount) + sizeof(uint32_t) <= bytes;
}

bool page_layout_read(struct reader *reader, struct page_layout *out)
{
	struct page_layout layout = {
		.struct_page_bytes = field_bytes(reader, "page"),
		.link = field_offset(reader, "page.lru"),
		.mapping = field_offset(reader, "page.mapping"),
		.private = field_offset(reader, "page.private"),
		.type = field_offset(reader, "page._mapcount"),
		.refcount = field_offset(reader, "page._refcount"),
		.memcg_data = optional_offset(reader, "page.memcg_data|page.mem_cgroup"),
		.slab_cache = field_offset(reader, "slab.slab_cache|page.slab_cache"),
		.slab_counters = optional_offset(reader, "slab.counters|page.counters"),
		.pool = optional_offset(reader, "page.pp"),
		.buddy_order_max = buddy_order_max(reader),
		.flags = {
			.head = flag(reader, "pageflags.PG_head"),
			.lru = flag(reader, "pageflags.PG_lru"),
			.uptodate = flag(reader, "pageflags.PG_uptodate"),
			.dirty = flag(reader, "pageflags.PG_dirty") |
				 flag(reader, "pageflags.PG_writeback"),
			.locked = flag(reader, "pageflags.PG_mlocked"),
			.reserved = flag(reader, "pageflags.PG_reserved"),
			.swap_backed = flag(reader, "pageflags.PG_swapbacked"),
			.swap_cache = flag(reader, "pageflags.PG_swapcache"),
			.poisoned = optional_flag(reader, "pageflags.PG_hwpoison"),
			.slab = optional_flag(reader, "pageflags.PG_slab"),
			.hugetlb = optional_flag(reader, "pageflags.PG_hugetlb"),
		},
	};

	read_compound_fields(reader, &layout);
	read_types(reader, &layout);
	if (!reader->missing && !fits(&layout))
		reader->missing = "page";
	if (reader->missing)
		return false;
	*out = layout;
	return true;
}
