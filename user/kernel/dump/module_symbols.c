// SPDX-License-Identifier: MIT
/* They are an ELF symbol table, in no order. */
#include "kernel/dump/module_symbols.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

#define SYMBOLS_MAX ((uint64_t)1 << 18)
#define NAME_BYTES 128

struct table {
	struct reader *reader;
	uint64_t symbols;
	uint64_t count;
	uint64_t strings;
};

static struct table table_of(struct reader *reader, uint64_t module)
{
	const uint64_t kallsyms = read_field(reader, module, "module.kallsyms");

	return (struct table){
		.reader = reader,
		.symbols = read_field(reader, kallsyms, "mod_kallsyms.symtab"),
		.count = MIN(read_field(reader, kallsyms, "mod_kallsyms.num_symtab"), SYMBOLS_MAX),
		.strings = read_field(reader, kallsyms, "mod_kallsyms.strtab"),
	};
}

static bool read_symbol(const struct table *table, uint64_t index, Elf64_Sym *out)
{
	return index < table->count &&
	       read_bytes(table->reader, table->symbols + index * sizeof(*out), out, sizeof(*out));
}

static char *name_of(const struct table *table, const Elf64_Sym *symbol, char name[NAME_BYTES])
{
	return read_string(table->reader, table->strings + symbol->st_name, name, NAME_BYTES);
}

bool module_symbol_name(struct reader *reader, const struct module_range *range, uint64_t address,
			char *name, size_t name_bytes)
{
	const struct table table = table_of(reader, range->module);
	char text[NAME_BYTES], module[MODULE_NAME_BYTES];
	Elf64_Sym symbol, best = { .st_value = range->start - 1 };

	/* Labels, and the "$x" that marks code on arm64, are no names. */
	for (uint64_t i = 1; read_symbol(&table, i, &symbol); i++)
		if (symbol.st_shndx != SHN_UNDEF && symbol.st_value <= address &&
		    symbol.st_value > best.st_value &&
		    !strchr("$.", *name_of(&table, &symbol, text)))
			best = symbol;
	if (!best.st_shndx)
		return false;
	(void)snprintf(name, name_bytes, "%s [%s]", name_of(&table, &best, text),
		       module_name(reader, range->module, module));
	return true;
}

uint64_t module_symbol_address(struct reader *reader, uint64_t module, const char *name)
{
	const struct table table = table_of(reader, module);
	char text[NAME_BYTES];
	Elf64_Sym symbol;

	for (uint64_t i = 1; read_symbol(&table, i, &symbol); i++)
		if (symbol.st_shndx != SHN_UNDEF &&
		    strcmp(name_of(&table, &symbol, text), name) == 0)
			return symbol.st_value;
	return 0;
}
