// SPDX-License-Identifier: MIT
/* Keeps the functions and the variables, and leaves out the constants. */
#include "kernel/proc/function_names.h"

#include <stdio.h>
#include <string.h>

#include "kernel/proc/textfile.h"

/* Beyond this, an address is in something that has no symbol. */
#define FUNCTION_BYTES_MAX (1 << 20)

/* "ADDRESS TYPE NAME", and for a module a tab and "[MODULE]". Hidden addresses are 0. */
static int parse_symbol(char *line, void *context)
{
	struct function_names *names = context;
	char *rest;
	const struct function_name function = { strtoull(line, &rest, 16), names->text.count };
	struct function_name *added;

	if (!function.address || strlen(rest) < 3 || !strchr("tTWdDbB", rest[1]))
		return 0;
	for (const char *from = rest + 3;; from++) {
		char *letter = ARRAY_PUSH(&names->text);

		if (!letter)
			return -ENOMEM;
		*letter = (char)(*from == '\t' ? ' ' : *from);
		if (!*from)
			break;
	}
	added = ARRAY_PUSH(&names->list);
	if (added)
		*added = function;
	return added ? 0 : -ENOMEM;
}

static int compare_function(const void *key, const void *item)
{
	const uint64_t address = *(const uint64_t *)key;
	const struct function_name *function = item;

	return address < function->address ? -1 : address >= function[1].address;
}

static void load(struct function_names *names)
{
	if (names->loaded)
		return;
	names->loaded = true;
	/* The last line only closes the search. */
	if (textfile_each_line("/proc/kallsyms", parse_symbol, names) ||
	    parse_symbol((char[]){ "ffffffffffffffff t end" }, names))
		ARRAY_FREE(&names->list);
	ARRAY_SORT_BY_FIRST_WORD(&names->list);
}

uint64_t function_names_address(struct function_names *names, const char *name)
{
	load(names);
	ARRAY_FOR_EACH(symbol, &names->list)
		if (strcmp(names->text.items + symbol->name, name) == 0)
			return symbol->address;
	return 0;
}

bool function_names_find(struct function_names *names, uint64_t address, char *name,
			 size_t name_bytes)
{
	const struct function_name *found;

	load(names);
	found = names->list.count ? bsearch(&address, names->list.items, names->list.count - 1,
					    sizeof(*found), compare_function) :
				    NULL;
	if (!found || address - found->address > FUNCTION_BYTES_MAX)
		return false;
	(void)snprintf(name, name_bytes, "%s", names->text.items + found->name);
	return true;
}

void function_names_free(struct function_names *names)
{
	ARRAY_FREE(&names->list);
	ARRAY_FREE(&names->text);
	names->loaded = false;
}
