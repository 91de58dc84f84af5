// SPDX-License-Identifier: MIT
/* x86-64: our root table's struct page names our address space, and that root maps the kernel. */
#include "kernel/live/calibrate.h"
#include "kernel/live/locate.h"
#include "machine/arch_x86.h"

#define DIRECT_MAP_ALIGN (1ULL << 30)

/* Tries each base that would put the root table in RAM. */
static int find_direct_map(const struct kmem *kmem, const struct calibration *calibration,
			   struct geometry *geometry)
{
	uint64_t mm = calibration->self.mm, root = kmem_follow(kmem, mm, "mm_struct.pgd");

	for (uint64_t offset = root % DIRECT_MAP_ALIGN;
	     root && offset >> PAGE_SHIFT < geometry_end_pfn(geometry);
	     offset += DIRECT_MAP_ALIGN) {
		uint64_t pfn = offset >> PAGE_SHIFT;

		if (geometry_range(geometry, pfn) &&
		    kmem_follow(kmem, geometry_struct_page(geometry, pfn), ROOT_TABLE_OWNER) ==
			    mm) {
			geometry->direct_map = root - offset;
			geometry->root_table_pfn = pfn;
			return 0;
		}
	}
	return calibration_refuse("no struct page belongs to our root page table");
}

static uint64_t entry_for(const struct kmem *kmem, const struct geometry *geometry, uint64_t table,
			  unsigned int level, uint64_t address)
{
	const uint64_t index = (address >> level_shift(level)) % TABLE_ENTRIES;
	uint64_t entry = 0;

	if (geometry_range(geometry, table))
		kmem_copy(kmem, geometry_direct(geometry, table) + index * sizeof(entry), &entry,
			  sizeof(entry));
	return entry;
}

/*
 * TDX and Hyper-V's vTOM shrink physical_mask, and the PFN of an inaccessible page is inverted
 * only within that. Our own such page shows which address bits lie outside it.
 */
static uint64_t bits_not_inverted(const struct kmem *kmem, const struct geometry *geometry,
				  const struct known_page *inaccessible)
{
	uint64_t pfn = geometry->root_table_pfn, entry;
	unsigned int level = geometry->table_levels;

	do
		entry = entry_for(kmem, geometry, pfn, level, inaccessible->address);
	while (entry_decode(entry, level--, geometry->entries, &pfn) == ENTRY_KIND_TABLE);
	return entry ? ~entry : 0;
}

static int find_tables(const struct kmem *kmem, const struct calibration *calibration,
		       struct geometry *geometry)
{
	/* With five levels the direct map starts below the addresses that four can express. */
	const unsigned int levels = geometry->direct_map < arch_kernel_start(4) ? 5 : 4;
	const uint64_t beyond_ram =
		~0ULL << (64 - __builtin_clzll(geometry_end_pfn(geometry) << PAGE_SHIFT));
	/* Memory encryption sets an address bit in every entry, which no PFN of RAM has. */
	const uint64_t encryption = entry_for(kmem, geometry, geometry->root_table_pfn, levels,
					      calibration->anon.address);

	geometry->table_levels = levels;
	geometry->entries.pfn_mask = ENTRY_ADDRESS_MASK & ~(encryption & beyond_ram);
	geometry->entries.pfn_mask &=
		~(bits_not_inverted(kmem, geometry, &calibration->shmem) & beyond_ram);
	return 0;
}

const struct locator locator_x86 = { find_direct_map, find_tables };
