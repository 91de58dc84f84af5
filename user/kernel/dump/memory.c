// SPDX-License-Identifier: MIT
/* Translates the kernel's addresses through its own page tables. */
#include "kernel/dump/memory.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/progress.h"
#include "base/text.h"
#include "machine/arch.h"

#define X86_IMAGE_START 0xffffffff80000000ULL /* __START_KERNEL_map */
#define ARM64_ADDRESS_BITS 48

static void note_absent(struct dump_memory *memory, uint64_t pfn)
{
	size_t slot = hash_mix(pfn) % DUMP_ABSENT_SLOTS;

	while (memory->absent[slot] && memory->absent[slot] != pfn + 1)
		slot = (slot + 1) % DUMP_ABSENT_SLOTS;
	if (!memory->absent[slot] && memory->absent_count < DUMP_ABSENT_SLOTS / 2) {
		memory->absent[slot] = pfn + 1;
		memory->absent_count++;
	}
}

/* Within one page, which is that of `address` or a table on the way to it. */
static bool read_physical(struct dump_memory *memory, uint64_t address, uint64_t physical, void *to,
			  size_t bytes)
{
	enum page_state state;

	memory->bytes_read += bytes;
	if (progress_is_due())
		progress_show("reading the dump, %s so far",
			      text_size((int64_t)memory->bytes_read).text);
	state = dump_pages_read(memory->pages, physical, to, bytes);
	if (state == PAGE_READ)
		return true;
	if (state == PAGE_IN_HOLE && memory->held_zeros &&
	    memory->held_zeros(memory->context, physical >> PAGE_SHIFT, address)) {
		memset(to, 0, bytes);
		return true;
	}
	note_absent(memory, physical >> PAGE_SHIFT);
	return false;
}

static bool walk_tables(struct dump_memory *memory, uint64_t address)
{
	const struct geometry *geometry = &memory->geometry;
	enum entry_kind kind = ENTRY_KIND_TABLE;
	unsigned int level = geometry->table_levels + 1;
	uint64_t pfn = geometry->root_table_pfn, entry;

	if (address < arch_kernel_start(geometry->table_levels))
		return false;
	while (kind == ENTRY_KIND_TABLE && --level) {
		const uint64_t index = (address >> level_shift(level)) % TABLE_ENTRIES;

		if (!read_physical(memory, address, (pfn << PAGE_SHIFT) + index * sizeof(entry),
				   &entry, sizeof(entry)))
			return false;
		kind = entry_decode(entry, level, geometry->entries, &pfn);
	}
	if (kind != ENTRY_KIND_PAGE)
		return false;
	memory->recent.bytes = 1ULL << level_shift(level);
	memory->recent.start = address & -memory->recent.bytes;
	memory->recent.physical = pfn << PAGE_SHIFT;
	return true;
}

static bool translate(struct dump_memory *memory, uint64_t address, uint64_t *physical)
{
	*physical = address - memory->geometry.direct_map;
	if (*physical < memory->direct_bytes)
		return true;
	if (address - memory->recent.start >= memory->recent.bytes && !walk_tables(memory, address))
		return false;
	*physical = memory->recent.physical + (address - memory->recent.start);
	return true;
}

bool dump_memory_read(struct dump_memory *memory, uint64_t address, void *to, size_t bytes)
{
	for (size_t done = 0, part; done < bytes; done += part) {
		uint64_t physical;

		part = MIN(bytes - done, PAGE_BYTES - (address + done) % PAGE_BYTES);
		if (!translate(memory, address + done, &physical) ||
		    !read_physical(memory, address + done, physical, (uint8_t *)to + done, part)) {
			memset(to, 0, bytes);
			return false;
		}
	}
	return true;
}

uint64_t dump_memory_word(struct dump_memory *memory, uint64_t address)
{
	uint64_t word = 0;

	dump_memory_read(memory, address, &word, sizeof(word));
	return word;
}

int dump_memory_refuse(const struct dump_memory *memory, const char *path, const char *what)
{
	const char *damage = dump_pages_damage(memory->pages);

	if (damage)
		return log_error(-EBADMSG, "%s is damaged: %s cannot be read (%s)", path, what,
				 damage);
	return log_error(-EBADMSG, "%s is damaged%s: %s cannot be read", path,
			 memory->absent_count ? ", or too much of it was filtered out" : "", what);
}

/* Each architecture adds lines of its own to the note. */
static const char *architecture_of(const struct dump_pages *pages)
{
	if (dump_pages_note(pages, "NUMBER(phys_base)"))
		return "x86-64";
	return dump_pages_note(pages, "NUMBER(kimage_voffset)") &&
			       dump_pages_note(pages, "NUMBER(TCR_EL1_T1SZ)") ?
		       "arm64" :
		       "another architecture";
}

static void place_x86(const struct dump_pages *pages, struct geometry *geometry)
{
	const uint64_t root = dump_pages_number(pages, "SYMBOL(init_top_pgt)");

	geometry->root_table_pfn =
		(root - X86_IMAGE_START + dump_pages_number(pages, "NUMBER(phys_base)")) >>
		PAGE_SHIFT;
	geometry->table_levels =
		dump_pages_number(pages, "NUMBER(pgtable_l5_enabled)") ? TABLE_LEVELS_MAX : 4;
	geometry->entries.pfn_mask =
		ENTRY_ADDRESS_MASK & ~dump_pages_number(pages, "NUMBER(sme_mask)");
}

static int place_arm64(const struct dump_pages *pages, const char *path, struct geometry *geometry)
{
	const uint64_t bits = 64 - dump_pages_number(pages, "NUMBER(TCR_EL1_T1SZ)");

	if (bits != ARM64_ADDRESS_BITS)
		return log_error(ERR_UNSUPPORTED,
				 "%s is of a kernel with addresses of %" PRIu64
				 " bits; only 48 are handled",
				 path, bits);
	geometry->root_table_pfn = (dump_pages_number(pages, "SYMBOL(swapper_pg_dir)") -
				    dump_pages_number(pages, "NUMBER(kimage_voffset)")) >>
				   PAGE_SHIFT;
	geometry->table_levels = TABLE_LEVELS_MAX;
	geometry->entries.pfn_mask = ENTRY_ADDRESS_MASK;
	return 0;
}

int dump_memory_open(struct dump_memory *memory, const char *path)
{
	uint64_t page_bytes, sections, physical;
	const char *architecture;
	int err;

	if (ARCH_LACKS_CENSUS)
		return log_error(ERR_UNSUPPORTED,
				 "crash dumps can be read on x86-64 and arm64 only");
	err = dump_pages_open(path, &memory->pages);
	if (err)
		return err;
	architecture = architecture_of(memory->pages);
	page_bytes = dump_pages_number(memory->pages, "PAGESIZE");
	if (strcmp(architecture, ARCH_NAME) != 0)
		return log_error(
			ERR_UNSUPPORTED,
			"%s is a dump of %s, and this memacct is built for " ARCH_NAME
			"; read it with a build for that architecture (x86-64 and arm64 are handled)",
			path, architecture);
	if (page_bytes != PAGE_BYTES)
		return log_error(ERR_UNSUPPORTED,
				 "%s is of a kernel with pages of %" PRIu64
				 " bytes; only 4 KiB are handled",
				 path, page_bytes);
	if (strcmp(architecture, "arm64") == 0)
		err = place_arm64(memory->pages, path, &memory->geometry);
	else
		place_x86(memory->pages, &memory->geometry);
	if (err)
		return err;

	/* The table of sections was allocated at boot, and so lies in the direct map. */
	sections = dump_pages_number(memory->pages, "SYMBOL(mem_section)");
	if (!translate(memory, sections, &physical))
		return dump_memory_refuse(memory, path, "the kernel's page tables");
	memory->geometry.direct_map = sections - physical;
	return 0;
}
