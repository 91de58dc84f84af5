// SPDX-License-Identifier: MIT
/* Proves a calibration: pages whose kind and PFN we know must come out as just that. */
#include "account/census.h"
#include "account/decode/table_walk.h"
#include "base/cleanup.h"

struct proof {
	struct reader reader;
	struct page_layout layout;
	struct table_walker *walker;
	const struct calibration *calibration;
	unsigned int pages_found;
};

static void proof_destroy(struct proof *proof)
{
	table_walker_free(&proof->walker);
	reader_destroy(&proof->reader);
}

static struct page_info page_around(struct proof *proof, uint64_t pfn)
{
	struct page_info head;

	page_find_head(&proof->reader, &proof->layout, pfn, &head);
	return head;
}

static bool is_mapped(struct proof *proof, uint64_t pfn)
{
	uint8_t struct_page[STRUCT_PAGE_BYTES_MAX];

	return read_bytes(&proof->reader, geometry_struct_page(proof->reader.geometry, pfn),
			  struct_page, proof->layout.struct_page_bytes) &&
	       page_is_mapped(&proof->layout, struct_page);
}

static enum table_choice enter_table(void *context, uint64_t address, unsigned int level,
				     uint64_t pfn)
{
	(void)context;
	(void)address;
	(void)level;
	(void)pfn;
	return TABLE_ENTER;
}

static void match_pages(void *context, uint64_t address, uint64_t pfn, uint64_t count)
{
	struct proof *proof = context;
	const struct known_page *known[] = { &proof->calibration->anon,
					     &proof->calibration->shmem };

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		uint64_t index = (known[i]->address - address) / PAGE_BYTES;

		proof->pages_found += index < count && known[i]->pfn == pfn + index;
	}
}

const char *census_prove(const struct kmem *kmem, const struct geometry *geometry,
			 const struct calibration *calibration)
{
	AUTO(proof_destroy) struct proof proof = { .calibration = calibration };
	const struct table_visitor visitor = {
		.context = &proof,
		.table = enter_table,
		.pages = match_pages,
	};
	struct page_info page;
	uint64_t pfn;

	if (!reader_init(&proof.reader, kmem, geometry))
		proof.walker = table_walker_new(&proof.reader, &proof.layout);
	if (!proof.walker)
		return "no memory for the proof";
	if (!page_layout_read(&proof.reader, &proof.layout))
		return proof.reader.missing;

	if (page_around(&proof, calibration->anon.pfn).kind != PAGE_ANON ||
	    !is_mapped(&proof, calibration->anon.pfn))
		return "our own anonymous page does not look like one";
	if (page_around(&proof, calibration->shmem.pfn).kind != PAGE_SHMEM)
		return "our own shared page does not look like one";

	if (!reader_pfn(&proof.reader, calibration->self.address, &pfn))
		return "our own task is not in RAM";
	page = page_around(&proof, pfn);
	if (page.kind != PAGE_SLAB || read_field(&proof.reader, page.owner, "kmem_cache.size") <
					      field_offset(&proof.reader, "task_struct.comm"))
		return "our own task does not lie in a slab";

	table_walk_user(proof.walker, calibration->self.mm, &visitor);
	if (proof.pages_found != 2)
		return "our own page tables do not lead to our pages";
	return NULL;
}
