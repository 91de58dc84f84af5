// SPDX-License-Identifier: MIT
/* Places RAM and its struct pages by the kernel's resources and its table of sections. */
#include <string.h>

#include "base/cleanup.h"
#include "kernel/dump/facts.h"
#include "survey/ram_survey.h"
#include "machine/arch.h"

#define RESOURCES_MAX 65536
#define RESOURCE_DEPTH_MAX 8
#define NAME_BYTES 64
#define NODE_BITS_MAX 10
#define SECTIONS_MAX (UINT64_C(1) << 22)
/* From Linux 6.0 the low bits of section_mem_map are an enum; these have never moved. */
#define SECTION_IS_ONLINE 4

struct reading {
	struct dump *dump;
	struct ram_survey ram;
	struct geometry *geometry;
	size_t resources;
	size_t sections_asked;
	int64_t crash_kernel;
	unsigned int node_bits; /* at the top of a page's flags */
};

static void reading_free(struct reading *reading)
{
	ram_survey_free(&reading->ram);
}

static int add_resources(struct reading *reading, uint64_t parent, int depth)
{
	struct reader *reader = &reading->dump->reader;
	int err = 0;

	for (uint64_t resource = read_field(reader, parent, "resource.child");
	     resource && !err && depth < RESOURCE_DEPTH_MAX && reading->resources++ < RESOURCES_MAX;
	     resource = read_field(reader, resource, "resource.sibling")) {
		const uint64_t start = read_field(reader, resource, "resource.start");
		const uint64_t end = read_field(reader, resource, "resource.end") + 1;
		char name[NAME_BYTES];

		read_string(reader, read_field(reader, resource, "resource.name"), name,
			    sizeof(name));
		if (strcmp(name, "Crash kernel") == 0)
			value_tally(&reading->crash_kernel, (int64_t)(end - start), 1);
		err = ram_survey_add(&reading->ram, name, depth, start, end) ?:
			      add_resources(reading, resource, depth + 1);
	}
	return err;
}

/* Its section_mem_map: the address of the struct page of PFN 0, with flags. */
static uint64_t read_section(struct dump *dump, uint64_t number)
{
	struct reader *reader = &dump->reader;
	const uint64_t roots = dump_pages_number(dump->memory.pages, "SYMBOL(mem_section)");
	const uint64_t bytes = MIN(MAX(field_bytes(reader, "mem_section"), 1), PAGE_BYTES);
	const uint64_t root = read_slot(reader, roots, number / (PAGE_BYTES / bytes));

	return read_field(reader, root ? root + number % (PAGE_BYTES / bytes) * bytes : 0,
			  "mem_section.section_mem_map");
}

uint64_t dump_vmemmap(struct dump *dump)
{
	const uint64_t any_section = dump->memory.geometry.root_table_pfn >> SECTION_SHIFT;

	return read_section(dump, any_section) & -PAGE_BYTES;
}

static int section_is_online(void *context, uint64_t section)
{
	struct reading *reading = context;
	const uint64_t map = read_section(reading->dump, section);

	if (reading->sections_asked++ > SECTIONS_MAX)
		return -ERANGE;
	return (map & SECTION_IS_ONLINE) != 0;
}

static uint64_t flags_of(const struct reading *reading, uint64_t pfn)
{
	return read_word(&reading->dump->reader,
			 (read_section(reading->dump, pfn >> SECTION_SHIFT) & -PAGE_BYTES) +
				 pfn * reading->geometry->struct_page_bytes);
}

static bool section_is_on_node(void *context, uint64_t section, uint32_t node)
{
	const struct reading *reading = context;

	return reading->node_bits &&
	       flags_of(reading, section << SECTION_SHIFT) >> (64 - reading->node_bits) == node;
}

/* No type has the width of the node's id. The first page of a node other than 0 shows it. */
static unsigned int find_node_bits(const struct reading *reading)
{
	ARRAY_FOR_EACH(zone, &reading->ram.counters->zones)
		for (unsigned int bits = 1; zone->node && bits <= NODE_BITS_MAX; bits++)
			if (flags_of(reading, zone->start_pfn) >> (64 - bits) == zone->node)
				return bits;
	return 0;
}

/* No type shows the format of arm64's entries. Slab got its page type in the same release. */
static void choose_entry_format(struct dump *dump, struct geometry *geometry)
{
	const bool is_new = constant_or(&dump->reader, "pageflags.PG_slab", -1) < 0;

	geometry->entries = arch_entry_format(geometry->entries.pfn_mask, is_new);
}

int dump_read_geometry(struct dump *dump, const struct counters *counters, struct geometry *out,
		       int64_t *crash_kernel)
{
	AUTO(reading_free)
	struct reading reading = {
		.dump = dump,
		.ram.counters = counters,
		.ram.blocks = { &reading, SECTION_PAGES, section_is_online, section_is_on_node },
		.geometry = out,
	};
	int err;

	*out = dump->memory.geometry;
	out->ram.any = (struct array){ 0 };
	out->vmemmap = dump_vmemmap(dump);
	out->struct_page_bytes = field_bytes(&dump->reader, "page");
	choose_entry_format(dump, out);
	if (dump_pages_number(dump->memory.pages, "NUMBER(SECTION_SIZE_BITS)") !=
	    SECTION_SHIFT + PAGE_SHIFT)
		return log_error(ERR_UNSUPPORTED, "the memory sections of %s are not of 128 MiB",
				 dump->path);
	reading.node_bits = find_node_bits(&reading);
	err = add_resources(&reading, dump_symbol(dump, "iomem_resource"), 0) ?:
		      ram_survey_intersect(&reading.ram);
	if (err == -ENOMEM)
		return log_errno(err, "cannot read %s", dump->path);
	ram_survey_hand_over(&reading.ram, out);
	if (err || !out->ram.count || !out->struct_page_bytes ||
	    geometry_pages(out) > 2 * (uint64_t)counters_present_pages(counters))
		return dump_memory_refuse(&dump->memory, dump->path, "the kernel's map of RAM");
	dump->memory.direct_bytes = geometry_end_pfn(out) << PAGE_SHIFT;
	*crash_kernel = reading.crash_kernel;
	return 0;
}
