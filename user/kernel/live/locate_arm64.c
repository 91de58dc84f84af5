// SPDX-License-Identifier: MIT
/*
 * arm64: the struct pages and the direct map lie at the same offset in two fixed regions, and the
 * kernel's root table is the last thing among its constants.
 */
#include "base/log.h"
#include "kernel/live/calibrate.h"
#include "kernel/live/locate.h"
#include "machine/arch_arm64.h"

#define DIRECT_REGION_START (-(1ULL << 48))
#define DIRECT_REGION_END (-(1ULL << 47))

/* The kernel's code ends on a multiple of 64 KiB, and is padded with zeros up to there. */
#define CODE_ALIGN_PAGES 16

/* Where the region of struct pages ends: since Linux 6.9, and before. */
static const uint64_t descriptor_region_ends[] = { -(1ULL << 30), -(1ULL << 41) };

/* The wrong region would put our root table many TiB from RAM. */
static int find_direct_map(const struct kmem *kmem, const struct calibration *calibration,
			   struct geometry *geometry)
{
	uint64_t root = kmem_follow(kmem, calibration->self.mm, "mm_struct.pgd");

	if (root && root < DIRECT_REGION_START)
		return log_error(
			ERR_UNSUPPORTED,
			"kernel addresses that have 52 bits or carry tags are not handled; boot with arm64.nolva, on a kernel without KASAN's tags");
	if (root >= DIRECT_REGION_END)
		return log_error(
			ERR_UNSUPPORTED,
			"kernel addresses of fewer than 48 bits are not handled; run a kernel with CONFIG_ARM64_VA_BITS_48");
	for (size_t i = 0; i < ARRAY_SIZE(descriptor_region_ends); i++) {
		uint64_t frames = (descriptor_region_ends[i] - geometry->vmemmap) /
				  geometry->struct_page_bytes;

		geometry->direct_map = DIRECT_REGION_END - (frames << PAGE_SHIFT);
		if (geometry_range(geometry, (root - geometry->direct_map) >> PAGE_SHIFT))
			return 0;
	}
	return calibration_refuse("no known layout puts our root page table in RAM");
}

/* The entry that maps `address`, and its level. 0 if a table on the way is not in RAM. */
static uint64_t leaf_entry(const struct kmem *kmem, const struct geometry *geometry, uint64_t table,
			   uint64_t address, unsigned int *level)
{
	for (*level = TABLE_LEVELS_MAX; geometry_range(geometry, table); --*level) {
		uint64_t index = (address >> level_shift(*level)) % TABLE_ENTRIES, entry = 0;

		kmem_copy(kmem, geometry_direct(geometry, table) + index * sizeof(entry), &entry,
			  sizeof(entry));
		if (entry_decode(entry, *level, arch_entry_format(ENTRY_ADDRESS_MASK, true),
				 &table) != ENTRY_KIND_TABLE)
			return entry;
	}
	return 0;
}

static bool maps_directly(const struct kmem *kmem, const struct geometry *geometry, uint64_t root,
			  uint64_t pfn)
{
	unsigned int level;
	uint64_t entry = leaf_entry(kmem, geometry, root, geometry_direct(geometry, pfn), &level);
	uint64_t first;

	return entry_decode(entry, level, arch_entry_format(ENTRY_ADDRESS_MASK, true), &first) ==
		       ENTRY_KIND_PAGE &&
	       first + pfn % (1ULL << (level_shift(level) - PAGE_SHIFT)) == pfn;
}

static int find_tables(const struct kmem *kmem, const struct calibration *calibration,
		       struct geometry *geometry)
{
	uint64_t root = kmem_follow(kmem, calibration->self.mm, "mm_struct.pgd");
	unsigned int level;
	uint64_t inaccessible =
		leaf_entry(kmem, geometry, (root - geometry->direct_map) >> PAGE_SHIFT,
			   calibration->shmem.address, &level);

	/* The proof fails if this is neither. */
	geometry->entries = arch_entry_format(ENTRY_ADDRESS_MASK, !(inaccessible & OLD_PROT_NONE));
	geometry->table_levels = TABLE_LEVELS_MAX;
	for (uint64_t back = 1; back <= CODE_ALIGN_PAGES; back++) {
		geometry->root_table_pfn = geometry->code_end - back;
		if (maps_directly(kmem, geometry, geometry->root_table_pfn, calibration->anon.pfn))
			return 0;
	}
	return calibration_refuse("the kernel's root page table does not follow its code");
}

const struct locator locator_arm64 = { find_direct_map, find_tables };
