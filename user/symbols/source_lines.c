// SPDX-License-Identifier: MIT
/* Goes down the entries that cover an address. Not all compilers write .debug_aranges. */
#include "symbols/source_lines.h"

#include <dwarf.h>

#define NESTING_MAX 128

struct scopes {
	uint64_t address;
	size_t count;
	Dwarf_Die functions[INLINED_MAX]; /* outermost first */
};

static void index_units(struct source_lines *lines)
{
	size_t header_bytes;
	Dwarf_Die unit;

	lines->indexed = true;
	for (Dwarf_Off at = 0, next;
	     !dwarf_nextcu(lines->dwarf, at, &next, &header_bytes, NULL, NULL, NULL) &&
	     dwarf_offdie(lines->dwarf, at + header_bytes, &unit);
	     at = next) {
		Dwarf_Addr base, start, end;

		for (ptrdiff_t on = 0; (on = dwarf_ranges(&unit, on, &base, &start, &end)) > 0;) {
			/* Code that the linker dropped starts at 0. */
			struct unit_range *range = start ? ARRAY_PUSH(&lines->ranges) : NULL;

			if (range)
				*range = (struct unit_range){ start, end, at + header_bytes };
		}
	}
}

static bool find_unit(struct source_lines *lines, uint64_t address, Dwarf_Die *out)
{
	if (!lines->indexed)
		index_units(lines);
	ARRAY_FOR_EACH(range, &lines->ranges)
		if (address >= range->start && address < range->end)
			return dwarf_offdie(lines->dwarf, range->unit, out);
	return false;
}

static bool groups_functions(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_class_type;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool descend(Dwarf_Die *parent, struct scopes *scopes, int depth)
{
	Dwarf_Die entry;

	if (depth == NESTING_MAX || dwarf_child(parent, &entry))
		return false;
	do {
		const int tag = dwarf_tag(&entry);
		const bool is_function =
			tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;

		if ((is_function || tag == DW_TAG_lexical_block) &&
		    dwarf_haspc(&entry, scopes->address) > 0) {
			if (is_function)
				scopes->functions[scopes->count++] = entry;
			if (scopes->count < INLINED_MAX)
				descend(&entry, scopes, depth + 1);
			return true;
		}
		if (groups_functions(tag) && descend(&entry, scopes, depth + 1))
			return true;
	} while (!dwarf_siblingof(&entry, &entry));
	return false;
}

static const char *function_name(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute)) ?:
		       dwarf_diename(function);
}

static struct source_place call_site(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return (struct source_place){ 0 };
	return (struct source_place){ NULL, dwarf_filesrc(files, file, NULL, NULL), (int)line };
}

size_t source_lines_find(struct source_lines *lines, uint64_t address,
			 struct source_place out[INLINED_MAX])
{
	struct scopes scopes = { .address = address };
	Dwarf_Line *line;
	Dwarf_Die unit;

	if (!lines->dwarf || !find_unit(lines, address, &unit) ||
	    dwarf_srclang(&unit) == DW_LANG_Mips_Assembler)
		return 0;
	descend(&unit, &scopes, 0);
	out[0] = (struct source_place){ 0 };
	/* If deeper functions were left out, the line is theirs. */
	line = scopes.count < INLINED_MAX ? dwarf_getsrc_die(&unit, address) : NULL;
	if (line && !dwarf_lineno(line, &out[0].line))
		out[0].file = dwarf_linesrc(line, NULL, NULL);
	for (size_t i = 0; i < scopes.count; i++) {
		if (i)
			out[i] = call_site(&unit, &scopes.functions[scopes.count - i]);
		out[i].function = function_name(&scopes.functions[scopes.count - 1 - i]);
	}
	return MAX(scopes.count, 1);
}
